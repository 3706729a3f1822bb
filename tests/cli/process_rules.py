"""syscalls, limits and on_violation."""

import resource
import signal
import subprocess

import probe
import sandbox


class Calls(probe.Case):
    def test_a_denied_call_fails_on_the_slow_and_the_fast_path(self):
        self.profile = "syscalls:\n  deny: [sched_yield, '@ipc']\n"
        self.assertEqual(set(self.outcomes(["os.sched_yield()"] * 30)), {"EPERM"})
        self.assertRegex(self.stderr, r"\Alzbox: denied syscall sched_yield \(.*\): denied by p.yaml:3\n\Z")
        self.outcomes(["ctypes.CDLL(None).msgctl(-1, 0, 0)"])
        self.assertIn("denied syscall msgctl", self.stderr)

    def test_the_monitor_still_makes_the_calls_that_it_needs(self):
        self.profile = "files: {read: file}\nsyscalls: {deny: [openat2, getcwd, fstat, getpid, execve, prctl]}\n"
        self.make("file")
        result = self.lzbox("cat", "file")
        self.assertEqual((result.returncode, result.stdout), (0, "file"), result.stderr)

    def test_allow_narrows_and_deny_wins(self):
        groups = "io files metadata memory process signals info resources wait".split()
        self.profile = f"syscalls:\n  allow: {['@' + group for group in groups]}\n  deny: sched_yield\n"
        self.assert_outcomes({"os.getpid() > 0": True, "socket.socket()": "EPERM", "os.sched_yield()": "EPERM"})
        self.assertRegex(self.stderr, r"denied syscall socket .*: no rule allows it; add it to syscalls.allow\n")

    def test_mistakes_get_a_hint(self):
        for self.profile, hint in [
            ("syscalls: {deny: opnat}", "unknown system call 'opnat'; did you mean 'openat'?"),
            ("syscalls: {deny: '@netwrk'}", "did you mean '@network'?"),
            ("syscalls: {deny: ipc}", "did you mean '@ipc'?"),
            ("syscalls: {deny: [@ipc]}", "put quotes around"),
            ("limits: {memory: 2 gigs}", "limits.memory takes a size"),
            ("limits: {memory: 99999999999T}", "limits.memory takes a size"),
            ("limits: {processes: 1K}", "limits.processes takes a whole number"),
            ("on_violation: stop", "takes deny or kill"),
        ]:
            with self.subTest(self.profile):
                self.assertIn(hint, self.lzbox("--check").stderr)


class Limits(probe.Case):
    profile = """capabilities: all
limits: {open_files: 64, memory: 2G, processes: 999, cpu_seconds: 600, file_size: 1K}
files: {write: file}
"""

    def test_each_is_a_hard_limit_that_cannot_be_raised(self):
        limits = {"NOFILE": 64, "AS": 2 << 30, "NPROC": 999, "CPU": 600, "FSIZE": 1024}
        expected = {"write('file', 'x' * 2000)": "EFBIG"}
        for name, value in limits.items():
            expected[f"resource.prlimit(0, resource.RLIMIT_{name}, ({value}, {value + 1}))"] = "EPERM"
            expected[f"list(resource.getrlimit(resource.RLIMIT_{name}))"] = [value, value]
        expected["resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))"] = None
        self.assert_outcomes(expected)
        self.assertEqual(self.stderr.count("denied by p.yaml:3"), len(limits), self.stderr)


class LimitsOfOthers(probe.Case):
    def test_the_room_for_descriptors_is_only_in_sandboxed_processes(self):
        script = 'for pid in $$ "$1"; do prlimit --pid $pid --nofile=99; prlimit --pid $pid -n --noheadings -o HARD; done'
        with sandbox.start(["cat"], stdin=subprocess.PIPE) as outsider:
            command = sandbox.lzbox("--profile", "unconfined", "sh", "-c", script + "; ulimit -H -n", "sh", outsider.pid)
            self.assertEqual(sandbox.run(command).stdout.split(), ["99"] * 3)
            self.assertEqual(resource.prlimit(outsider.pid, resource.RLIMIT_NOFILE), (99, 99))


class Kill(probe.Case):
    profile = "on_violation: kill\nsyscalls: {deny: sched_yield}\n"

    def test_a_denial_ends_the_process_after_its_line(self):
        self.make("file")
        start = "import os, signal; signal.signal(31, print); signal.pthread_sigmask(0, [31]); "
        for statement, line in [
            ("open('file')", "denied read"),
            ("os.sched_yield()", "denied syscall"),
            ("os.chroot('.')", "refused chroot"),
        ]:
            with self.subTest(statement):
                result = self.lzbox("/usr/bin/python3", "-I", "-c", start + statement)
                self.assertEqual(result.returncode, -signal.SIGSYS, result.stderr)
                self.assertRegex(result.stderr, rf"\Alzbox: {line} [^\n]*\n\Z")

    def test_a_silent_error_does_not(self):
        self.assert_outcomes({"read('none')": "ENOENT", "ctypes.CDLL(None).syscall(425, 0, 0)": -1})

    def test_nor_does_a_refusal_that_programs_work_around(self):
        self.make("a/file", "b/file")
        outcomes = {"os.rename('a/file', 'b/file')": "EXDEV", "__import__('fcntl').ioctl(0, 0x7777)": "ENOTTY"}
        self.assert_outcomes(outcomes, "--write", "a", "--write", "b", "--exec", "b")
