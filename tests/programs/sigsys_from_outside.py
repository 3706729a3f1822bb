"""A SIGSYS that a process outside sends to one thread can swallow a trap. The monitor then makes the call again."""

import ctypes
import select
import signal
import subprocess
import unittest

import sandbox

sandbox.require_real_processor()

SYS_TGKILL = 234

# The number of `close` is in the code just before its `syscall`. A call that is skipped returns that number.
# The number of `_exit` is not, so the script ends only once the signals have stopped.
SCRIPT = """
import ctypes, signal
signal.signal(signal.SIGSYS, signal.SIG_IGN)
close = ctypes.CDLL(None).close
print("ready", flush=True)
input()
print(sum(close(-1) != -1 for _ in range(50000)), flush=True)
input()
"""


class SigsysFromOutside(unittest.TestCase):
    def test_no_call_is_skipped(self) -> None:
        send = ctypes.CDLL(None).syscall
        for prefix in [], sandbox.lzbox("--profile", "unconfined", "--rewrite", "off", "--"):
            command = [*prefix, "/usr/bin/python3", "-ISc", SCRIPT]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            with self.subTest(prefix), sandbox.start(command, **pipes) as program:
                self.assertEqual(program.stdout.readline(), "ready\n")
                print(file=program.stdin, flush=True)
                while not select.select([program.stdout], [], [], 0)[0]:
                    send(SYS_TGKILL, program.pid, program.pid, signal.SIGSYS)
                    sum(range(500))  # a pause, in which the program goes on
                output = program.communicate("\n", sandbox.TIMEOUT)[0]
                self.assertEqual((program.returncode, output), (0, "0\n"))
