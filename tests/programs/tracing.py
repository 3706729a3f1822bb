"""--trace names the calls that strace does, decodes them, and loses none."""

import re
import signal
import subprocess
import unittest

import compilers
import sandbox
import unconfined

LINE = re.compile(r"\d+ +(\w+\(.*\) = \S.*|--- SIG\w+ \{.*\} ---|\+\+\+ .* \+\+\+)")
GENERATED = 'int puts(const char *); int main(void) { return puts("generated") < 0; }'


def calls_by_thread(text):
    """The names of each thread's calls, in an order that does not depend on the threads' ids."""
    threads = {}
    for thread, name in re.findall(r"^(\d+) +(\w+)\(", text, re.MULTILINE):
        threads.setdefault(thread, []).append(name)
    return sorted(threads.values())


class Tracing(unittest.TestCase):
    maxDiff = None

    def trace(self, *command, options=(), status=0):
        file = sandbox.temp_folder() / "trace"
        file.write_text("from an earlier run\n")
        prefix = sandbox.lzbox("--profile", "unconfined", "--trace-file", file, *options, "--")
        self.result = sandbox.run([*prefix, *command], env=unconfined.ENVIRONMENT)
        self.assertEqual(self.result.returncode, status, self.result.stderr)
        return file.read_text()

    def lines(self, scene, **how):
        lines = self.trace(sandbox.helper("hooked"), scene, **how).splitlines()
        self.assertEqual([line for line in lines if not LINE.fullmatch(line)], [])
        return [line.split(maxsplit=1)[1] for line in lines]

    def expect_as_strace(self, *command):
        sandbox.require_real_processor()
        file = sandbox.temp_folder() / "strace"
        strace = [sandbox.require_program("strace"), "-f", "-e", "inject=rseq:error=ENOSYS", "-o", file]
        self.assertEqual(sandbox.run([*strace, *command], env=unconfined.ENVIRONMENT).returncode, 0)
        _execve, rest = file.read_text().split("\n", 1)
        self.assertIn("exit_group", rest)
        self.assertEqual(calls_by_thread(self.trace(*command)), calls_by_thread(rest))

    def test_dynamic(self):
        self.expect_as_strace("ls", "-l", "/usr/share/dpkg")

    def test_static(self):
        self.expect_as_strace(compilers.musl("hot_calls.c", "-static"), "libc", "50")

    def test_threaded(self):
        self.expect_as_strace(sandbox.helper("hooked"), "threads")

    def test_jit(self):
        source = sandbox.temp_folder() / "program.c"
        source.write_text(GENERATED)
        self.expect_as_strace(sandbox.require_program("tcc"), "-run", source)
        self.expect_as_strace(sandbox.helper("hot_calls"), "generated", "50")

    def test_decoding(self):
        text = "\n".join(self.lines("decoded"))
        for line in [
            r'openat(AT_FDCWD, "/no/such\n\"file\33", O_WRONLY|O_CREAT|O_CLOEXEC, 0640) = -1 ENOENT (No such',
            "openat(AT_FDCWD, 0x8, O_RDONLY) = -1 EFAULT",
            "socket(AF_INET, SOCK_STREAM|SOCK_CLOEXEC, 0) = 3",
            'connect(-1, {sa_family=AF_INET, sin_port=htons(9), sin_addr=inet_addr("127.0.0.1")}, 16) = -1 EBADF',
            "syscall_0x3e8(0x1, 0x2, 0x3, 0x4, 0x5, 0x6) = -1 ENOSYS",
            ", SIGUSR1) = 0\n--- SIGUSR1 {",
            "exit_group(0) = ?\n+++ exited with 0 +++",
        ]:
            self.assertIn(line, text)

    def test_a_choice_of_calls_across_fork_and_exec(self):
        lines = self.lines("life", options=["--trace=getppid,execve"])
        calls = [re.sub(r"0x\w+|= \d\d+", "_", line) for line in lines if "(" in line]
        self.assertEqual(calls, ["getppid() _"] * 5 + ['execve("/bin/true", ["true"], _) = 0'])
        self.assertIn("+++ exited with 3 +++", lines)

    def test_nothing_is_lost_at_a_fatal_signal(self):
        lines = self.lines("killed", status=-signal.SIGKILL)
        self.assertEqual(sum(line.startswith("close(-1)") for line in lines), 20000)
        self.assertRegex("\n".join(lines[-2:]), r"^kill\(\d+, SIGKILL\) = \?\n\+\+\+ killed by SIGKILL \+\+\+$")

    def test_killed_children_hold_up_nobody(self):
        lines = self.lines("massacre")
        self.assertEqual(sum(line.startswith("wait4(") for line in lines), 30)

    def test_each_call_once_under_a_storm_of_signals(self):
        lines = self.lines("storm", options=["--trace=getppid"])
        self.assertEqual(sum(line.startswith("getppid(") for line in lines), int(self.result.stdout))

    def test_it_shows_what_a_plugin_answers(self):
        lines = self.lines("failures", options=["--trace=getpgid", "--plugin", "fault,calls=getpgid,nth=2"])
        self.assertEqual(lines[1], "getpgid(0) = -1 ESRCH (No such process)")

    def test_summary(self):
        options = ["--trace-summary", "--plugin", "fault,calls=getpgid,nth=2"]
        text = self.trace(sandbox.helper("hooked"), "failures", options=options)
        self.assertRegex(text, r"^% time .*\n(.*\n)*.* 400 +1 getpgid\n(.*\n)*100.00 .* total\n$")

    def test_lines_go_to_stderr_while_the_program_runs(self):
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with sandbox.start(sandbox.lzbox("--trace=chdir", "sh", "-c", "cd /; read x"), **pipes) as process:
            self.assertRegex(process.stderr.readline(), r'^\d+ +chdir\("/"\) = 0\n$')

    def test_the_program_cannot_write_the_trace(self):
        file = sandbox.temp_folder() / "trace"
        command = sandbox.lzbox("--write", file.parent, "--trace-file", file, "sh", "-c", f": >> {file}")
        self.assertIn("denied by the protection of the trace file", sandbox.run(command).stderr)

    def test_bad_options(self):
        for option, reason in [
            ("--trace=opnat", "did you mean 'openat'"),
            ("--trace=", "no system call is named"),
            ("--trace-file=/no/such", "cannot write the trace to /no/such"),
        ]:
            result = sandbox.run(sandbox.lzbox(option, "true"))
            self.assertEqual(result.returncode, 125)
            self.assertIn(reason, result.stderr)
