"""--audit: the format, and that the program can neither forge nor suppress a line."""

import datetime
import json
import os
import signal
import subprocess
import unittest
from pathlib import Path

import probe
import sandbox
import supervisor


class Audit(probe.Case):
    def setUp(self):
        super().setUp()
        self.make("file")
        self.log = self.folder / "log/audit"
        self.log.parent.mkdir()
        self.audit = ["--audit", self.log]

    def lines(self):
        return [json.loads(line) for line in self.log.read_text(encoding="utf-8").splitlines()]

    def fields(self, *names):
        return [[line.get(name) for name in names] for line in self.lines()]

    def test_version_1_of_the_format(self):
        self.profile = "syscalls: {deny: sched_yield}\n"
        pid = self.outcomes(["os.getpid()", "read('file')"], *self.audit)[0]
        line = self.lines()[0]
        self.assertEqual(datetime.datetime.fromisoformat(line.pop("time")).tzinfo, datetime.timezone.utc)
        path = str(self.folder / "file")
        reason = f"no rule allows it; add it to files.read or pass --read {path}"
        expected = dict(version=1, pid=pid, program="python3", syscall="openat", op="read", path=path)
        self.assertEqual(line, dict(expected, rule=None, verdict="denied", reason=reason))

        self.outcomes(["socket.socket().bind(('127.0.0.1', 0))", "os.sched_yield()", "os.chroot('.')"], *self.audit)
        self.assertEqual(
            self.fields("syscall", "op", "address", "what", "rule")[1:],
            [
                ["bind", "bind", "tcp:127.0.0.1:0", None, None],
                ["sched_yield", "syscall", None, None, "p.yaml:2"],
                ["chroot", "other", None, "chroot", "lzbox"],
            ],
        )

    def test_the_other_verdicts(self):
        self.profile = "on_violation: kill\n"
        self.assertEqual(self.lzbox(*self.audit, "cat", "file").returncode, -signal.SIGSYS)
        self.assertEqual(self.lzbox(*self.audit, "--permissive", "cat", "file").stdout, "file")
        self.assertEqual(self.fields("verdict"), [["killed"], ["permitted"]])

    def test_names_stay_text(self):
        name = b'a"\n\x1b\xff\xc3\xa9'
        self.make(os.fsdecode(name))
        self.outcomes([f"read({name!r})"], *self.audit)
        whole = bytes(self.folder) + b"/" + name
        self.assertEqual(self.fields("path", "hex"), [[whole.decode(errors="replace"), whole.hex()]])
        self.assertIn('/a"\\x0a\\x1b\\xffé (', self.stderr)

    def test_every_denial_of_many_threads_gets_its_line(self):
        script = """if True:
            import os, threading
            os.dup2(os.open("/dev/null", os.O_WRONLY), 2)
            def work():
                for _ in range(50):
                    try: open("file")
                    except OSError: pass
            for _ in range(40): threading.Thread(target=work).start()"""
        self.assertEqual(self.lzbox(*self.audit, "--quiet", "/usr/bin/python3", "-I", "-c", script).returncode, 0)
        self.assertEqual(self.fields("path"), [[str(self.folder / "file")]] * 2000)

    def test_writers_that_are_killed_hold_up_nobody(self):
        script = """if True:
            import os
            def deny(name):
                try: open(name)
                except OSError: pass
            for _ in range(100):
                started, tell = os.pipe()
                child = os.fork()
                while child == 0:
                    deny("file"); os.write(tell, b"x")
                os.read(started, 1); os.kill(child, 9); os.waitpid(child, 0); os.close(started); os.close(tell)
            deny("p.yaml")"""
        self.assertEqual(self.lzbox(*self.audit, "/usr/bin/python3", "-I", "-c", script).returncode, 0)
        self.assertIn([str(self.folder / "p.yaml")], self.fields("path"))

    @unittest.skipUnless(sandbox.IS_ROOT, "only root can change its user")
    def test_the_ring_is_found_after_setuid_and_an_empty_environment(self):
        self.profile = "capabilities: setuid\nfiles: {exec: /bin}\n"
        script = "import os; os.setuid(65534); os.execve('/bin/cat', ['cat', 'file'], {})"
        self.lzbox(*self.audit, "/usr/bin/python3", "-I", "-c", script)
        self.assertEqual(self.fields("program", "op"), [["cat", "read"]])

    def test_the_program_cannot_reach_the_file_or_the_socket(self):
        self.profile = "files: {write: ., read: /proc}\nnetwork: {bind: any, connect: any}\nlandlock: false\n"
        parent = "'/proc/%d/' % os.getppid()"  # the supervisor, under --learn
        attempts = {
            "write('log/audit', 'forged')": "EACCES",
            "os.truncate('log/audit', 0)": "EACCES",
            "os.unlink('log/audit')": "EACCES",
            "os.rename('file', 'log/audit')": "EACCES",
            "os.rename('log', 'moved')": "EXDEV",
            "os.link('log/audit', 'second')": "EXDEV",
            "write('log/audit.1', 'forged')": "EACCES",
            "os.rename('file', 'log/audit-20260301')": "EACCES",
            "write('log/auditor')": None,
            "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).connect('\\0lzbox-reports-none')": "EACCES",
            "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).bind('\\0lzbox-reports-none')": "EACCES",
            "sorted(os.listdir('/proc/self/fd'))": ["0", "1", "2", "3"],
        }
        for options in [], ["--permissive"]:
            with self.subTest(options):
                self.assert_outcomes(attempts, *self.audit, *options)
                self.assertIn(["the protection of the audit file"], self.fields("rule"))
        attempts = {f"write({parent} + 'fd/3', 'forged')": "EACCES", f"write({parent} + 'mem')": "EACCES"}
        self.assert_outcomes(attempts, *self.audit, "--learn", "learned.yaml")

    def test_the_ring_is_the_monitors_memory(self):
        line = "[line for line in read('/proc/self/maps').splitlines() if 'lzbox-reports' in line][0]"
        ring = f"ctypes.c_void_p(int({line}.split('-')[0], 16))"
        attempts = {
            f"ctypes.CDLL(None).munmap({ring}, 4096)": -1,
            f"ctypes.CDLL(None).write(os.pipe()[1], {ring}, 1)": -1 if sandbox.KEYS else 1,
        }
        self.assert_outcomes(attempts, *self.audit)

    def test_a_line_that_cannot_be_written_ends_the_run(self):
        reader, writer = os.pipe()
        command = self.command("--audit", f"/dev/fd/{writer}", "sh", "-c", "echo; read a; read a <file; echo went on")
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, pass_fds=[writer])
        with sandbox.start(command, cwd=self.folder, **pipes) as process:
            process.stdout.readline()
            os.close(reader)
            os.close(writer)
            stdout, stderr = process.communicate()
        self.assertEqual((process.returncode, stdout), (125, b""))
        self.assertIn(b"cannot write the audit", stderr)

    def test_a_file_that_the_program_could_write_is_refused(self):
        with self.log.open("w") as stream:
            self.assertIn("could forge lines", self.lzbox(*self.audit, "true", stdout=stream).stderr)
        os.link(self.log, self.folder / "second")
        self.assertIn("has a second name", self.lzbox(*self.audit, "true").stderr)

    def test_a_pipe_is_kept_from_the_program(self):
        reader, writer = os.pipe()
        script = f"echo forged >&{writer}; read line <file"
        self.lzbox("--audit", f"/dev/fd/{writer}", "bash", "-c", script, pass_fds=[writer])
        os.close(writer)
        with open(reader) as stream:
            self.assertIn(str(self.folder / "file"), [json.loads(line).get("path") for line in stream])

    def test_without_the_supervisor_a_denial_ends_the_program(self):
        script = "echo; read line; read line <file; echo went on"
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        command = self.command(*self.audit, "--permissive", "sh", "-c", script)
        with sandbox.start(command, cwd=self.folder, **pipes) as process:
            process.stdout.readline()
            os.kill(supervisor.find(self.log), signal.SIGKILL)
            sandbox.wait_until(lambda: not supervisor.processes(self.log), "its end")
            stdout, stderr = process.communicate()
        self.assertEqual((process.returncode, stdout), (125, b""), stderr)
        self.assertIn(b"a call cannot be reported", stderr)

    def test_a_cut_line_does_not_spoil_the_next(self):
        self.log.write_text('{"version":1,"ti')
        self.lzbox(*self.audit, "cat", "file")
        cut, whole = self.log.read_text().splitlines()
        self.assertEqual((cut, json.loads(whole)["op"]), ('{"version":1,"ti', "read"))

    def test_a_rotated_file_is_followed_and_stays_protected(self):
        self.profile = "files: {write: log}\n"
        script = "true <file; echo; read line; echo forged >>log/audit.1; echo forged >>log/audit"
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with sandbox.start(self.command(*self.audit, "sh", "-c", script), cwd=self.folder, **pipes) as process:
            process.stdout.readline()
            rotated = self.log.rename(self.log.with_suffix(".1"))
            process.communicate()
        self.assertEqual(json.loads(rotated.read_text())["op"], "read")
        self.assertEqual(self.fields("path"), [[str(rotated)], [str(self.log)]])

    @unittest.skipUnless(sandbox.IS_ROOT, "only root can mount a small disk")
    def test_a_full_disk_loses_no_line_and_cuts_none(self):
        self.profile = "files: {exec: /bin, write: log}\n"
        inside = """while cat file; [ $? = 1 ]; do echo denied; done
            echo ended; rm log/filler; cat file; echo denied"""
        outside = 'mount -t tmpfs -o size=8k none log && echo >log/filler && "$@"; cp log/audit copy'
        command = ["unshare", "--mount", "sh", "-c", outside, "sh", *self.command(*self.audit, "sh", "-c", inside)]
        result = sandbox.run(command, cwd=self.folder)
        if "Operation not permitted" in result.stderr:
            self.skipTest("this root cannot mount")
        self.log = self.folder / "copy"
        self.assertIn("cannot write the audit: No space left", result.stderr)
        self.assertEqual(self.fields("path"), [[str(self.folder / "file")]] * len(result.stdout.splitlines()))

    def test_a_stopped_supervisor_makes_the_program_wait(self):
        script = "echo $$; read line; read line <file; echo went on"
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with sandbox.start(self.command(*self.audit, "sh", "-c", script), cwd=self.folder, **pipes) as process:
            program, writer = int(process.stdout.readline()), supervisor.find(self.log)
            os.kill(writer, signal.SIGSTOP)
            threads = list(Path(f"/proc/{writer}/task").glob("*/stat"))
            sandbox.wait_until(lambda: all(") T " in path.read_text() for path in threads), "the stop")
            process.stdin.close()
            sandbox.wait_until(lambda: "futex" in Path(f"/proc/{program}/wchan").read_text(), "the wait")
            self.assertEqual(self.lines(), [])
            os.kill(writer, signal.SIGCONT)
            self.assertEqual(process.stdout.read(), b"went on\n")
        self.assertEqual(self.fields("op"), [["read"]])

    def test_a_daemon_is_followed_after_lzbox_has_exited(self):
        script = "exec 3<&0; (read line <&3; read line <file) >/dev/null 2>&1 &"
        command = self.command(*self.audit, "sh", "-c", script)
        with sandbox.start(command, cwd=self.folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            self.assertEqual((process.stderr.read(), process.wait(), self.lines()), (b"", 0, []))
            process.stdin.close()
            sandbox.wait_until(self.log.read_text, "the daemon's line")
        self.assertEqual(self.fields("op"), [["read"]])
