"""gdb attaches from outside, with the command line that docs/compatibility.md gives."""

import re
import subprocess
from pathlib import Path

import sandbox
import unconfined

sandbox.require_real_processor()

CLOCK_NANOSLEEP = "230"
STEPS = ["bt", "set {int}&released = 1", "break after_calls", "continue", "bt"]
FRAMES = ["wait_for_debugger", "main", "after_calls", "main"]


class Debugger(unconfined.SameAsNative):
    def session(self, prefix):
        """The program's own frames in both backtraces, and how it ends once gdb has left."""
        program = sandbox.helper("debuggee")
        with sandbox.start([*prefix, program], stdout=subprocess.PIPE, text=True) as debuggee:
            self.assertEqual(debuggee.stdout.readline(), "waiting\n")
            call = Path(f"/proc/{debuggee.pid}/syscall")
            sandbox.wait_until(lambda: call.read_text().split()[0] == CLOCK_NANOSLEEP, "the program to sleep")
            gdb = [sandbox.require_program("gdb"), "-nx", "-batch", "-x", sandbox.BUILD / "packaging/gdb.py"]
            gdb += [program, "-p", debuggee.pid]
            gdb += [word for step in STEPS for word in ("-ex", step)]
            output = sandbox.run(gdb, env=unconfined.ENVIRONMENT).stdout
            frames = re.findall(r"^#\d+ .*?\b(wait_for_debugger|after_calls|main) \(", output, re.MULTILINE)
            return frames, debuggee.communicate(timeout=sandbox.TIMEOUT)[0], debuggee.returncode

    def test_frames_and_a_breakpoint(self):
        self.expect_both(self.session, (FRAMES, "released\n", 0))

    def test_a_thread_that_waits_in_the_monitor(self):
        self.assertEqual(self.session(unconfined.prefix("intercepted")), (FRAMES, "released\n", 0))
