"""Runs a program natively and under `unconfined`, and expects no difference."""

import unittest

import sandbox

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "HOME": "/nonexistent"}
PATHS = {"rewritten": [], "trapped": ["--rewrite", "off"], "intercepted": ["--intercept", "all"]}


def prefix(path="rewritten"):
    return sandbox.lzbox("--profile", "unconfined", *PATHS[path], "--")


def outcome(command, **options):
    """The status and output of `command`, run in a new, empty folder."""
    folder = sandbox.temp_folder()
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
