"""Builds test programs with the compilers that CMake does not drive."""

import os
from pathlib import Path

import sandbox
import unconfined


def _build(command, folder, **variables):
    result = sandbox.run(command, cwd=folder, env={**unconfined.ENVIRONMENT, **variables})
    if result.returncode != 0:
        raise AssertionError(f"{command} ended with {result.returncode}: {result.stderr}")
    return folder / "program"


def musl(source, *options):
    """`source` is relative to tests/helpers/programs."""
    command = [sandbox.require_program("musl-gcc"), "-O2", "-D_GNU_SOURCE", *options, "-o", "program"]
    return _build([*command, sandbox.SOURCE / "tests/helpers/programs" / source], sandbox.temp_folder())


def go(source, prefix=()):
    """The standard library comes from a cache in the build folder; a new folder keeps `source` out of it."""
    cache = Path(os.environ["LZBOX_TEST_HELPERS"], "go-cache")
    command = [*prefix, sandbox.require_program("go"), "build", "-o", "program", source]
    offline = {"GOPROXY": "off", "GOTOOLCHAIN": "local"}
    return _build(command, unconfined.folder_with(source), GOCACHE=str(cache), CGO_ENABLED="0", **offline)
