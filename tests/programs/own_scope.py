"""A program's own Landlock scope for abstract sockets, in a run that has a supervisor."""

import ctypes
import unittest

import sandbox

CREATE_RULESET, RESTRICT_SELF, VERSION, SCOPES_ABI = 444, 446, 1, 6
PROGRAM = f"""
import ctypes, os
libc = ctypes.CDLL(None)
ruleset = libc.syscall({CREATE_RULESET}, (ctypes.c_uint64 * 3)(0, 0, 1), ctypes.c_size_t(24), 0)
assert libc.syscall({RESTRICT_SELF}, ruleset, 0) == 0
os.access("/marked", os.F_OK)
os.execv("/bin/echo", ["echo", "ran"])
"""


class OwnScope(unittest.TestCase):
    def test_reports_go_on_and_an_execve_fails_closed(self):
        if ctypes.CDLL(None).syscall(CREATE_RULESET, None, ctypes.c_size_t(0), VERSION) < SCOPES_ABI:
            self.skipTest("this kernel's Landlock has no scopes")
        command = ["/usr/bin/python3", "-ISc", PROGRAM]
        self.assertEqual(sandbox.run(sandbox.lzbox("--profile", "unconfined", *command)).stdout, "ran\n")
        result = sandbox.run(sandbox.lzbox("--profile", "unconfined", "--trace=access", *command))
        self.assertEqual((result.returncode, result.stdout), (125, ""))
        self.assertIn('access("/marked", F_OK)', result.stderr)
        self.assertIn("a Landlock scope of the program's", result.stderr)
