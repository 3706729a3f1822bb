"""lzbox becomes the program, so its parent sees the program's own pid and wait status."""

import os
import resource
import signal
import subprocess

import sandbox
import unconfined

FATAL = "HUP INT ILL TRAP ABRT BUS KILL SEGV PIPE TERM SYS"


def reset_signals():
    """Whoever started the tests may have left some ignored. Nor do we want core files."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class WaitStatus(unconfined.SameAsNative):
    def test_exit_codes(self):
        for code in (0, 1, 125, 127, 255):
            with self.subTest(code):
                self.expect_same(["sh", "-c", f"exit {code}"], "", status=code)

    def test_death_by_signal(self):
        for name in FATAL.split():
            with self.subTest(name):
                status = -signal.Signals["SIG" + name]
                self.expect_same(["sh", "-c", f"kill -{name} $$"], "", status=status, preexec_fn=reset_signals)

    def test_death_by_fault(self):
        status = -signal.SIGSEGV
        self.expect_same([sandbox.helper("fault")], "", status, unconfined.PATHS, preexec_fn=reset_signals)

    def test_signals_from_outside(self):
        command = [*unconfined.prefix(), "sh", "-c", "echo $$; read line"]
        with sandbox.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.readline(), b"%d\n" % process.pid)
            process.send_signal(signal.SIGSTOP)
            self.assertEqual(os.waitid(os.P_PID, process.pid, os.WSTOPPED).si_status, signal.SIGSTOP)
            process.send_signal(signal.SIGCONT)
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.wait(sandbox.TIMEOUT), -signal.SIGTERM)

    def test_inherits_mask_and_ignored_signals(self):
        def prepare():
            signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGSYS, signal.SIGSEGV, signal.SIGUSR1])
            signal.signal(signal.SIGBUS, signal.SIG_IGN)

        command = ["env", "--list-signal-handling", "echo", "ran"]
        self.expect_same(command, "ran\n", preexec_fn=prepare)
