"""A child that shares the monitor's memory may be killed anywhere in it.

The parent goes on guarded, or lzbox stops it with one line. It never hangs on what the child held.
"""

import signal
import unittest

import firing
import last_words
import sandbox
import stress


class KilledChildren(unittest.TestCase):
    def kill(self, kind):
        folder = sandbox.temp_folder()
        profile, secret = stress.profile(folder), stress.secret_in(folder)
        for setting in stress.SETTINGS:
            for _ in range(stress.scaled(8, 2)):
                result = setting.run(profile, sandbox.helper("killed_sharer"), kind, 25, secret)
                self.assertNotEqual(result.returncode, -signal.SIGALRM, f"the parent hangs, with {setting}")
                self.assertIn(result.returncode, (0, -signal.SIGKILL), result.stderr)
                self.assertEqual(len(last_words.lines(result.stderr)), int(result.returncode != 0), result.stderr)

    @firing.without("monitor/core/task.c", "if (dead->thread.locks != 0)", "if (false)")
    def test_vfork_child(self):
        self.kill("vfork")

    def test_clone_vm_child(self):
        self.kill("clone_vm")

    @firing.without("monitor/core/task.c", "        if (drop_pins)\n", "        if (false)\n")
    def test_child_that_shares_the_descriptors(self):
        self.kill("clone_files")
