"""Interactive programs on a pseudo-terminal: resizing, Ctrl-C, Ctrl-Z and job control."""

import fcntl
import os
import pty
import select
import shlex
import struct
import termios
import unittest

import sandbox

CTRL_C, CTRL_Z = "\x03", "\x1a"
PROMPT = "prompt> "
SHELL = ["bash", "--norc", "--noediting", "+o", "history", "-i"]
# It waits for signals, so that none can come between a handler and a blocking call.
JOB = """
import os, signal
wanted = {signal.SIGWINCH, signal.SIGCONT, signal.SIGINT}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("started", flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGINT:
    print(number.name, *os.get_terminal_size(), flush=True)
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_UNBLOCK, wanted)
signal.raise_signal(signal.SIGINT)
"""


class Session:
    """Mixed into a TestCase, which gives the words before the shell and before each of its jobs."""

    options = []

    def setUp(self):
        self.folder = sandbox.temp_folder()
        (self.folder / "job.py").write_text(JOB)
        self.master, terminal = pty.openpty()
        self.addCleanup(os.close, self.master)
        self.addCleanup(os.close, terminal)
        self.unread = ""
        self.resize(80, 24)
        self.shell = self.enterContext(
            sandbox.start(
                [*self.before_shell(), *SHELL],
                stdin=terminal,
                stdout=terminal,
                stderr=terminal,
                cwd=self.folder,
                env={"PATH": os.defpath, "PS1": PROMPT, "HISTFILE": "", "TERM": "dumb"},
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
        )
        self.expect(PROMPT)

    def sandboxed(self):
        rules = ["--read", "job.py", "--exec", "/usr/bin", "--env", "PS1", "--env", "HISTFILE"]
        return sandbox.lzbox(*self.options, *rules)

    def resize(self, columns, rows):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(self, text):
        while text not in self.unread:
            self.assertTrue(select.select([self.master], [], [], sandbox.TIMEOUT)[0], (text, self.unread))
            self.unread += os.read(self.master, 4096).decode()
        before, _, self.unread = self.unread.partition(text)
        self.assertNotIn("lzbox: ", before)

    def type(self, keys, *answers):
        os.write(self.master, keys.encode())
        for answer in answers:
            self.expect(answer)

    def job(self, *words):
        return shlex.join([*self.before_job(), *words])

    def test_a_job_is_resized_stopped_continued_and_interrupted(self):
        self.type(self.job("python3", "-I", "job.py") + "\n", "started")
        self.resize(100, 40)
        self.expect("SIGWINCH 100 40")
        self.type(CTRL_Z, "Stopped", PROMPT)
        self.type("fg\n", "SIGCONT 100 40")
        self.type(CTRL_C, PROMPT)
        self.type("echo status $?\n", "status 130")
        self.type("exit 7\n")
        self.assertEqual(self.shell.wait(sandbox.TIMEOUT), 7)

    def test_a_background_job_stops_at_a_read_and_goes_on_in_front(self):
        self.type("set -b\n", PROMPT)
        self.type(self.job("sed", "s/^/got /;q") + " &\n", "Stopped")
        self.type("fg\nline\n", "got line", PROMPT)
        self.type("echo status $?\n", "status 0")


class ShellInside(Session, unittest.TestCase):
    before_shell, before_job = Session.sandboxed, list


class JobInside(Session, unittest.TestCase):
    before_shell, before_job = list, Session.sandboxed


class ShellInsideAudited(ShellInside):
    options = ["--audit", "audit", "--trace=reboot", "--trace-file", "trace"]


class JobInsideAudited(JobInside):
    options = ["--audit", "audit", "--trace=reboot", "--trace-file", "trace"]
