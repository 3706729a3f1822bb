"""The supervisor stands beside the program: neither the program nor the caller meets it."""

import os
import subprocess
import sys

import probe
import sandbox
import supervisor

# Forks one child, and prints its own pid, whether SIGCHLD was pending before, and all that wait gives.
REAPER = """
import os, signal
pending = signal.SIGCHLD in signal.sigpending()
child = os.fork() or os._exit(0)
seen = []
try:
    while True: seen.append(os.wait()[0] == child)
except ChildProcessError: print(os.getpid(), pending, seen)
"""
SUBREAPER = """
import ctypes, os, signal, sys
ctypes.CDLL(None).prctl(36, int(sys.argv[1]), 0, 0, 0)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
print(os.getpid(), flush=True)
os.execv(sys.argv[2], sys.argv[2:])
"""


class Beside(probe.Case):
    def setUp(self):
        super().setUp()
        self.log = self.folder / "audit"

    def audited(self, *command):
        return self.command("--audit", self.log, *command)

    def test_the_program_has_the_pid_that_was_started_and_no_child(self):
        for is_subreaper in 0, 1:
            command = [sys.executable, "-c", SUBREAPER, is_subreaper, *self.audited(*probe.PYTHON[:-1], REAPER)]
            started, report = sandbox.run(command, cwd=self.folder).stdout.splitlines()
            self.assertEqual(report, f"{started} False [True]")

    def test_pid_1_does_not_meet_it_in_wait(self):
        unshare = ["unshare", *([] if sandbox.IS_ROOT else ["--map-current-user"]), "--pid", "--fork", "--mount-proc"]
        if sandbox.run([*unshare, "true"]).returncode != 0:
            self.skipTest("this user cannot make a pid namespace")
        result = sandbox.run([*unshare, *self.audited(*probe.PYTHON[:-1], REAPER)], cwd=self.folder)
        self.assertEqual(result.stdout, "1 False [True]\n", result.stderr)

    def test_it_lets_go_of_the_pipes_and_stays_for_a_daemon_through_its_execs(self):
        self.make("file")
        self.profile = "files: {exec: /bin}\n"
        script = f"exec 3<&0; (read line <&3; exec {'env ' * 30} cat file) >/dev/null 2>&1 &"
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        with sandbox.start(self.audited("sh", "-c", script), cwd=self.folder, **pipes) as process:
            self.assertEqual((process.stdout.read(), process.wait()), (b"", 0))
            supervisor.find(self.log)
            process.stdin.close()
            sandbox.wait_until(lambda: not supervisor.processes(self.log), "the supervisor's end")
        self.assertIn(str(self.folder / "file"), self.log.read_text())

    def test_it_ends_when_the_program_cannot_start(self):
        (self.folder / "bad").write_bytes(b"\x7fELF")
        os.chmod(self.folder / "bad", 0o755)
        self.assertEqual(sandbox.run(self.audited("./bad"), cwd=self.folder).returncode, 126)
        sandbox.wait_until(lambda: not supervisor.processes(self.log), "the supervisor's end")

    def test_closed_standard_descriptors_stay_closed(self):
        script = "import os; os._exit(sum(os.path.exists(f'/proc/self/fd/{fd}') for fd in range(20)))"
        command = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *self.audited(*probe.PYTHON[:-1], script)]
        self.assertEqual(sandbox.run(command, cwd=self.folder).returncode, 0)
