"""A SIGSYS that a process outside sends to one thread can swallow a trap. The monitor then makes the call again."""

import ctypes
import signal
import subprocess
import unittest

import sandbox

sandbox.require_real_processor()

SYS_TGKILL = 234

# The number of `close` is in the code just before its `syscall`. A call that is skipped returns that number.
SCRIPT = """
import ctypes, signal
signal.signal(signal.SIGSYS, signal.SIG_IGN)
close = ctypes.CDLL(None).close
print("ready", flush=True)
print(sum(close(-1) != -1 for _ in range(50000)))
"""


class SigsysFromOutside(unittest.TestCase):
    def test_no_call_is_skipped(self) -> None:
        send = ctypes.CDLL(None).syscall
        for prefix in [], sandbox.lzbox("--profile", "unconfined", "--rewrite", "off", "--"):
            command = [*prefix, "/usr/bin/python3", "-ISc", SCRIPT]
            with self.subTest(prefix), sandbox.start(command, stdout=subprocess.PIPE, text=True) as program:
                self.assertEqual(program.stdout.readline(), "ready\n")
                while program.poll() is None:
                    send(SYS_TGKILL, program.pid, program.pid, signal.SIGSYS)
                    sum(range(500))  # a pause, in which the program goes on
                self.assertEqual((program.returncode, program.stdout.read()), (0, "0\n"))
