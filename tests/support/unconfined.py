"""Runs a program natively and under `unconfined`, and expects no difference."""

import shutil
import unittest

import sandbox

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "HOME": "/nonexistent"}
PATHS = {"rewritten": [], "trapped": ["--rewrite", "off"], "intercepted": ["--intercept", "all"]}


def prefix(path="rewritten"):
    return sandbox.lzbox("--profile", "unconfined", *PATHS[path], "--")


def folder_with(*sources):
    """A new folder with copies of these files of tests/helpers/programs/sources."""
    folder = sandbox.temp_folder()
    for name in sources:
        shutil.copy(sandbox.SOURCE / "tests/helpers/programs/sources" / name, folder)
    return folder


def outcome(command, sources=(), **options):
    """The status and output of `command`, run in a new folder that holds only `sources`."""
    folder = folder_with(*sources)
    if options.get("as_user"):
        sandbox.give_to_user(folder)
    result = sandbox.run(command, cwd=folder, env=ENVIRONMENT, **options)
    return result.returncode, result.stdout, result.stderr


class SameAsNative(unittest.TestCase):
    maxDiff = None

    def expect_same(self, command, ending, status=0, paths=("rewritten",), **options):
        """`ending` and `status` pin the native run, so that two runs which fail alike do not pass."""
        native = outcome(command, **options)
        self.assertEqual(native[0], status, native)
        self.assertTrue(native[1].endswith(ending), native)
        for path in paths:
            with self.subTest(path):
                self.assertEqual(outcome([*prefix(path), *command], **options), native)

    def expect_both(self, scenario, wanted):
        """`scenario` takes the words to put before each program that it runs."""
        self.assertEqual(scenario([]), wanted, "natively")
        self.assertEqual(scenario(prefix()), wanted, "under lzbox")
