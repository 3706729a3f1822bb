"""--timeout, --kill-on-exit and --status."""

import fcntl
import os
import select
import signal
import subprocess
import unittest

import probe
import sandbox

# Each leftover holds stdout, so the pipe ends only when all of them have.
LEFTOVERS = "(trap '' TERM HUP; setsid sleep 1000 &); (sleep 1000 & kill -STOP $!); "
HOPPER = """
import os
print("ready", flush=True)
if os.fork() == 0:
    for _ in range(200000):
        if os.fork(): os._exit(0)
    print("outlived")
"""


class Job(probe.Case):
    profile = "files: {exec: /usr/bin}\n"

    def started(self, *arguments):
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return sandbox.start(self.command(*arguments), cwd=self.folder, **pipes)

    def assert_nobody_holds_stdout(self, process):
        os.set_blocking(process.stdout.fileno(), False)
        self.assertEqual(os.read(process.stdout.fileno(), 100), b"")


class Timeout(Job):
    def test_a_job_that_ends_in_time_keeps_its_status(self):
        self.assertEqual(self.lzbox("--timeout", "1000", "sh", "-c", "exit 7").returncode, 7)

    def test_all_get_sigterm_and_then_sigkill(self):
        # The loop outlasts a `sleep` that gets its signal first.
        polite = "setsid sh -c 'trap \"echo ended; exit\" TERM; echo ready; while :; do sleep 1000 & wait; done' & "
        seconds = 20 if "LZBOX_EMULATED" in os.environ else 2
        with self.started("--timeout", seconds, "sh", "-c", LEFTOVERS + polite + "sleep 1000") as process:
            self.assertEqual(process.wait(sandbox.TIMEOUT), 124)
            self.assertEqual(os.read(process.stdout.fileno(), 100), b"ready\nended\n")
            self.assert_nobody_holds_stdout(process)

    def test_a_daemon_gets_it_after_lzbox_has_exited(self):
        self.assertEqual(self.lzbox("--timeout", "0.3", "sh", "-c", "sleep 1000 & echo x").stderr, "")

    def test_bad_values(self):
        for value in "", "0", "-1", "ten", "1e3", "nan", "1.2.3", "5s", "9" * 30:
            result = self.lzbox(f"--timeout={value}", "true")
            self.assertEqual(result.returncode, 125, value)
            self.assertIn(f"--timeout takes a number of seconds above 0, as in 30 or 0.5, not '{value}'", result.stderr)


class KillOnExit(Job):
    def test_the_others_are_gone_when_lzbox_returns(self):
        with self.started("--kill-on-exit", "sh", "-c", LEFTOVERS + "exit 3") as process:
            self.assertEqual(process.wait(sandbox.TIMEOUT), 3)
            self.assert_nobody_holds_stdout(process)

    def test_they_end_however_lzbox_is_killed(self):
        for send in os.kill, os.killpg:
            with self.subTest(send), self.started("--kill-on-exit", "sh", "-c", LEFTOVERS + "echo; read x") as process:
                process.stdout.readline()
                send(process.pid, signal.SIGKILL)
                self.assertEqual(process.communicate(timeout=sandbox.TIMEOUT)[0], b"")

    def test_a_process_that_keeps_forking_does_not_get_away(self):
        result = self.lzbox("--kill-on-exit", *probe.PYTHON[:-1], HOPPER)
        self.assertEqual((result.returncode, result.stdout), (0, "ready\n"))

    def test_a_denial_still_has_its_message(self):
        self.assertIn("denied read", self.lzbox("--kill-on-exit", "sh", "-c", "cat p.yaml 2>&-").stderr)


class StalledStderr(Job):
    """A program can stall a terminal, and the supervisor then waits with a message or a trace line."""

    def expect_leftover_killed(self, options, first, line):
        reader, writer = os.pipe()
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)))
        command = self.command(*options, "sh", "-c", f"{first}; sleep 1000 & exit 3")
        with sandbox.start(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=writer) as process:
            os.close(writer)
            closed = select.select([process.stdout], [], [], sandbox.TIMEOUT)[0]
            with open(reader, "rb") as stderr:
                self.assertIn(line, stderr.read())
            self.assertTrue(closed)

    def test_timeout(self):
        seconds = 20 if "LZBOX_EMULATED" in os.environ else 2
        self.expect_leftover_killed(["--timeout", seconds], "true 2>&- <p.yaml", b"denied read")

    def test_kill_on_exit(self):
        """The shell counts while its first lines stall. A denial would wait behind them, and it would not exit."""
        count = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"
        self.expect_leftover_killed(["--kill-on-exit", "--trace"], count, b"exit_group(3)")


class Status(Job):
    def status(self, pid):
        result = sandbox.run([sandbox.binary(), "--status", pid])
        return result.returncode, result.stdout.splitlines()

    def test_a_child_of_the_program(self):
        with self.started("sh", "-c", "sh -c 'echo $$; read x'; true") as process:
            pid = int(process.stdout.readline())
            backend = "seccomp" if "seccomp" in sandbox.OPTIONS else "sud"
            keys = "on" if sandbox.KEYS else "off"
            details = [f"profile: {self.folder}/p.yaml", f"backend: {backend}", f"keys: {keys}"]
            self.assertEqual(self.status(pid), (0, [f"{pid}: confined", "mode: enforcing", *details, "landlock: on"]))

    def test_a_permissive_run_is_not_confined(self):
        with self.started("--permissive", "sh", "-c", "echo; read x") as process:
            process.stdout.readline()
            status, lines = self.status(process.pid)
            self.assertEqual((status, lines[1]), (1, "mode: permissive"))

    def test_other_processes_and_bad_numbers(self):
        self.assertEqual(self.status(os.getpid()), (1, [f"{os.getpid()}: not confined"]))
        self.assertEqual(self.status(999999999)[0], 1)
        for text in "0", "-1", "12x", "9" * 20:
            self.assertEqual(self.status(text), (125, []))

    @unittest.skipUnless(sandbox.IS_ROOT, "it takes two users")
    def test_another_users_process_is_an_error(self):
        with self.started("sh", "-c", "echo; read x") as process:
            process.stdout.readline()
            result = sandbox.run([sandbox.binary(), "--status", process.pid], as_user=True)
        self.assertEqual((result.returncode, result.stdout), (125, ""))
        self.assertIn("cannot inspect", result.stderr)
