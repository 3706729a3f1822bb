"""Every way to send a signal reaches the sandbox's own processes and no other, with Landlock's scope or without."""

import os
import unittest

import firing
import sandbox
import stress

NO_SCOPE = ["env", "LZBOX_FORCE_LANDLOCK_ABI=2"]
PROFILE = """
include: base
landlock: false
capabilities: [kill, setuid]
files: {read: /proc}
env: {keep: [OUTSIDER, OTHER_USER]}
"""


class SignalScope(unittest.TestCase):
    def arrivals(self, *prefix, **variables):
        unshare = sandbox.require_pid_namespace()
        helper = sandbox.helper("signal_scope")
        result = sandbox.run([*unshare, helper, "outer", *prefix, helper, "inner"], env={**os.environ, **variables})
        complaints = [line for line in result.stderr.splitlines() if not line.startswith("lzbox: denied kill ")]
        self.assertEqual((result.returncode, complaints), (0, []))
        counts = stress.counts(result.stdout)
        self.assertEqual((counts["insider"], counts["sender"]), (counts["every_way"], counts["to_group"]))
        return counts

    def lzbox(self):
        return sandbox.lzbox("--quiet", "--profile", sandbox.write_profile(sandbox.temp_folder(), PROFILE), "--")

    def test_reached_with_no_sandbox(self):
        counts = self.arrivals()
        self.assertEqual(counts["outsider"], counts["every_way"])
        firing.shown("signal_scope")

    def test_held_as_this_kernel_allows(self):
        self.assertEqual(self.arrivals(*self.lzbox())["outsider"], 0)

    @firing.without("monitor/calls/inside.c", "mark == settings.signal_mark ? 0 : -EPERM", "mark != 0 ? 0 : -EPERM")
    def test_held_by_the_monitor(self):
        stress.require_keys()
        self.assertEqual(self.arrivals(*NO_SCOPE, *self.lzbox())["outsider"], 0)

    def test_another_user_inside_is_reached(self):
        stress.require_keys()
        if not sandbox.IS_ROOT:
            self.skipTest("needs root, to change user")
        self.assertEqual(self.arrivals(*NO_SCOPE, *self.lzbox(), OTHER_USER="1")["outsider"], 0)
