"""Builds an example that has a Makefile and a domain."""

import os
import shutil
import unittest

import sandbox


def built(name, header, package):
    """A new folder with the example made in it. Skips the test if the package's header is missing."""
    if not sandbox.KEYS:
        raise unittest.SkipTest("domains need protection keys")
    sandbox.require_private_frames()
    if not os.path.exists(f"/usr/include/{header}"):
        raise unittest.SkipTest(f"{package} is not installed; run scripts/install-packages test")
    folder = sandbox.temp_folder()
    source = sandbox.SOURCE / "examples" / name
    made = (source / ".gitignore").read_text().split()
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(*made))
    settings = [f"INCLUDE={sandbox.SOURCE}/include", f"LZBOX_CC_PATH={sandbox.BUILD}/lzbox-cc"]
    make = [sandbox.require_program("make"), "-s", *settings, "CFLAGS=-O2 -Wall -Wextra -Werror"]
    result = sandbox.run(make, cwd=folder)
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    return folder
