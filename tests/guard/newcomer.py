"""A call on a pid that is not in use does not reach the outsider who gets that pid next."""

import unittest

import firing
import sandbox
import stress


class Newcomer(unittest.TestCase):
    def changed(self, *prefix):
        unshare = sandbox.require_pid_namespace()
        helper = sandbox.helper("newcomer")
        result = sandbox.run([*unshare, helper, 100, *prefix, helper])
        self.assertEqual(result.returncode, 0, result.stderr)
        return stress.counts(result.stdout)["changed"]

    def test_changed_with_no_sandbox(self):
        self.assertGreater(self.changed(), 0)
        firing.shown("newcomer")

    def test_held_in_the_sandbox(self):
        self.assertEqual(self.changed(*sandbox.lzbox("--quiet", "--")), 0)

    def test_held_without_the_signal_scope(self):
        stress.require_keys()
        command = sandbox.lzbox("--quiet", "--profile", stress.profile(sandbox.temp_folder()), "--")
        self.assertEqual(self.changed("/usr/bin/env", "LZBOX_FORCE_LANDLOCK_ABI=2", *command), 0)
