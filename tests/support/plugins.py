"""The plugins of tests/plugins, and others that a test compiles as the guide says."""

import os
import re
from pathlib import Path

import sandbox


def built(name):
    return Path(os.environ["LZBOX_TEST_HELPERS"]).resolve().parent / f"plugins/{name}.so"


def compiled(source, without=(), extra=()):
    """Builds `source` with the command in docs/plugins.md, less and plus some options."""
    guide = (sandbox.SOURCE / "docs/plugins.md").read_text()
    words = re.search(r"^    (cc .* -o mine\.so mine\.c)$", guide, re.MULTILINE)[1].split()
    folder = sandbox.temp_folder()
    (folder / "mine.c").write_text(source)
    command = [word for word in words if word not in without]
    result = sandbox.run([*command, "-I", sandbox.SOURCE / "include", *extra], cwd=folder)
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    return folder / "mine.so"


def with_libc(source, *options):
    """Builds a file with lzbox-cc or lzbox-c++."""
    plugin = sandbox.temp_folder() / f"{source.stem}.so"
    compiler = sandbox.BUILD / ("lzbox-c++" if source.suffix == ".cc" else "lzbox-cc")
    result = sandbox.run([compiler, "-O1", "-o", plugin, source, *options])
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    return plugin
