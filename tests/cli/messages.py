"""Every denial reaches the user, once, with a suggestion that works on the next run."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import unittest

import probe
import sandbox
import supervisor


class Shell(probe.Case):
    profile = "files: {exec: /usr/bin}\n"

    def messages(self, script, *options):
        self.result = self.lzbox(*options, "sh", "-c", script)
        return [line for line in self.result.stderr.splitlines() if line.startswith("lzbox:")]

    def assert_suggestion_works(self, script, *options, rounds=1):
        """Adds the options that the messages name, and expects the script to succeed then."""
        for _ in range(rounds):
            suggested = [re.search(r" or pass (--.*)", line) for line in self.messages(script, *options)]
            self.assertTrue(any(suggested), self.result.stderr)
            options += tuple(word for match in suggested if match for word in shlex.split(match[1]))
        self.assertEqual((self.messages(script, *options), self.result.returncode), ([], 0), options)


class Reach(Shell):
    def setUp(self):
        super().setUp()
        self.make("file")

    def test_whatever_the_program_does_with_its_stderr(self):
        for script in "cat file 2>/dev/null", "exec 2>&-; cat file", "exec 2>&1; cat file", "cat file 2>&1 | cat":
            for options in [], ["--audit", "audit"], ["--trace=reboot"]:
                with self.subTest(script, options=options):
                    (line,) = self.messages(script, *options)
                    self.assertIn(f"denied read {self.folder}/file (cat, pid", line)
                    self.assertNotIn("lzbox:", self.result.stdout)

    def test_a_killed_process_has_its_line(self):
        self.profile += "on_violation: kill\n"
        self.assertEqual(len(self.messages("exec cat file 2>/dev/null")), 1)

    def test_the_line_comes_before_the_programs_complaint(self):
        self.messages("cat file")
        self.assertRegex(self.result.stderr, r"^lzbox: denied read .*\ncat: ")

    def test_a_daemon_reaches_a_file_and_its_own_pipe(self):
        log = self.folder / "log"
        script = "exec 3<&0; (read line <&3; cat file %s) >/dev/null &"
        with log.open("w") as stream:
            command = self.command("sh", "-c", script % "2>/dev/null")
            with sandbox.start(command, cwd=self.folder, stdin=subprocess.PIPE, stderr=stream) as process:
                process.wait()
        sandbox.wait_until(lambda: "denied read" in log.read_text(), "the daemon's message")
        for options in [], ["--audit", "audit"]:
            command = self.command(*options, "sh", "-c", script % "")
            with sandbox.start(command, cwd=self.folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
                process.wait()
                process.stdin.close()
                self.assertEqual(process.stderr.read().count(b"denied read"), 1)

    def test_a_quiet_run_has_no_supervisor(self):
        command = self.command("--quiet", "--read", self.folder, "sh", "-c", "echo; read line")
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        with sandbox.start(command, cwd=self.folder, **pipes) as process:
            process.stdout.readline()
            self.assertEqual(supervisor.processes(self.folder), [])

    def test_without_its_supervisor_a_run_goes_on_and_writes_its_own_lines(self):
        command = self.command("--list", self.folder, "sh", "-c", "echo; read line; cat file; echo went on")
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        with sandbox.start(command, cwd=self.folder, **pipes) as process:
            process.stdout.readline()
            os.kill(supervisor.find(self.folder), 9)
            sandbox.wait_until(lambda: not supervisor.processes(self.folder), "its end")
            stdout, stderr = process.communicate()
        self.assertEqual(stdout, b"went on\n")
        self.assertIn(b"lzbox: denied read", stderr)


class Folding(Shell):
    def test_many_processes_with_one_cause_give_one_line(self):
        self.make("file")
        self.assertEqual(len(self.messages("for i in 1 2 3 4 5; do cat file; mktemp -p .; done")), 2)

    def test_many_names_in_one_folder_end_in_a_line_for_the_folder(self):
        self.make(*[f"data/{number}" for number in range(100)])
        lines = self.messages("for i in $(seq 0 99); do cat data/$i; done")
        self.assertEqual(len(lines), 21)
        self.assertRegex(lines[-1], f"denied read of further names in .* pass --read {self.folder}/data$")

    def test_the_summary_counts_and_its_options_work(self):
        self.make("a", "b c")
        script = "cat a; cat a a; cat 'b c' && echo >out"
        lines = self.messages(script, "--summary", "--quiet", "--write", "out")
        self.assertEqual(self.result.returncode, 1)
        self.assertEqual(
            [line.replace(str(self.folder), ".") for line in lines],
            [
                "lzbox: summary: 4 denials",
                "lzbox:       3 denied read ./a: pass --read ./a",
                "lzbox:       1 denied read ./b c: pass --read './b c'",
                "lzbox: to allow these, pass: --read ./a --read './b c'",
            ],
        )
        options = shlex.split(lines[-1].partition("pass:")[2])
        self.assertEqual(self.messages(script, "--summary", "--write", "out", *options), ["lzbox: summary: no denials"])


class Suggestions(Shell):
    def test_names_that_change_from_run_to_run(self):
        self.make("app.conf")
        python = "/usr/bin/python3 -I -S -c"
        for script in [
            "sed -i s/app/new/ app.conf",
            "mktemp -p .",
            "mktemp -p . --suffix .log jobXXXXXX",
            "mktemp -p . jobXXXXXXXXXXXX",
            "mktemp -p . .XXXXXXXXXX",
            "rmdir $(mktemp -d -p .)",
            f"{python} 'import tempfile; tempfile.mkstemp(dir=\".\")'",
            f"{python} 'import uuid; open(f\"{{uuid.uuid4()}}.part\", \"w\")'",
            "cat /proc/$$/comm",
            "ln -sf app.conf link",
        ]:
            with self.subTest(script):
                self.assert_suggestion_works(script, "--write", "app.conf")

    def test_a_fixed_name_gets_no_pattern(self):
        for script, name in [("mkdir -m 700 private", "private"), ("set -C; echo >libx264.so", "libx264.so")]:
            self.assertTrue(self.messages(script)[0].endswith(f"--write {self.folder}/{name}"))


@unittest.skipUnless(sandbox.IS_ROOT, "only root has capabilities to drop")
class Capabilities(Shell):
    def test_each_is_named(self):
        self.make("mine", "theirs", "closed/file")
        for name in "theirs", "closed":
            os.chown(self.folder / name, 65534, 65534)
        (self.folder / "closed").chmod(0o700)
        python = "/usr/bin/python3 -I -S -c 'import os, socket; %s'"
        for capability, script in {
            "chown": "chown 65534 mine",
            "fowner": "chmod 644 theirs",
            "dac_read_search": "cat closed/file",
            "dac_override": "echo >>theirs",
            "setuid": python % "os.setuid(65534)",
            "setgid": python % "os.setgroups([])",
            "sys_nice": python % "os.nice(-1)",
        }.items():
            with self.subTest(capability):
                self.assertIn(f"pass --capability {capability}", self.messages(script, "--write", ".")[0])
                self.assert_suggestion_works(script, "--write", ".")

    def test_a_failure_that_root_would_have_too_gets_none(self):
        self.make("file")
        script = "/usr/bin/python3 -I -S -c 'import os; os.setuid(65534); os.chown(\"file\", 1, 1)'"
        self.assertEqual(self.messages(script, "--write", ".", "--capability", "setuid"), [])
        self.assertIn("PermissionError", self.result.stderr)

    def test_the_audit_has_it(self):
        self.make("file")
        self.messages("chown 1 file", "--write", "file", "--audit", "audit")
        line = json.loads((self.folder / "audit").read_text())
        self.assertEqual((line["op"], line["what"], line["rule"]), ("other", f"fchownat {self.folder}/file", None))


class OtherCauses(Shell):
    def test_a_file_that_its_own_permissions_close_gets_none(self):
        self.make("file")
        (self.folder / "file").chmod(0)
        result = self.lzbox("--read", "file", "cat", "file", as_user=True)
        self.assertEqual(result.stderr, "cat: file: Permission denied\n")

    def test_a_rules_folder_can_be_made_again_or_landlock_is_named(self):
        (self.folder / "out").mkdir()
        lines = self.messages("rmdir out && mkdir out", "--write", "out")
        self.assertEqual(len([line for line in lines if "Landlock" in line]), self.result.returncode != 0, lines)

    def test_a_rules_folder_that_is_replaced_from_outside(self):
        self.make("site/page", "next/page")
        command = self.command("--read", "site", "sh", "-c", "echo; read line; cat site/page")
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        with sandbox.start(command, cwd=self.folder, **pipes) as process:
            process.stdout.readline()
            (self.folder / "site").rename(self.folder / "old")
            (self.folder / "next").rename(self.folder / "site")
            stdout, stderr = process.communicate()
        self.assertTrue(stdout == "next/page" or "Landlock" in stderr, stderr)

    def test_a_signal_to_the_outside(self):
        self.assertIn("signal_outside", self.messages(f"kill -0 {os.getpid()}")[0])

    def test_limits(self):
        for key, value, statement in [
            ("data", "200M", "bytearray(300 << 20)"),
            ("open_files", 40, "[os.open(\"/dev/null\", 0) for _ in range(50)]"),
            ("file_size", 10, "open(\"big\", \"w\"); os.truncate(\"big\", 100)"),
        ]:
            with self.subTest(key):
                self.profile = f"limits: {{{key}: {value}}}\n" + Shell.profile
                lines = self.messages(f"/usr/bin/python3 -I -S -c 'import os; {statement}'", "--write", "big")
                self.assertRegex(lines[0], f"has reached limits.{key} at p.yaml:2$")

    def test_a_write_past_the_limit_on_file_size(self):
        self.profile += "limits: {file_size: 1K}\n"
        (line,) = self.messages("exec head -c 5000 /dev/zero >big", "--write", "big")
        self.assertRegex(line, "denied write .* has reached limits.file_size at p.yaml:3$")
        self.assertEqual(self.result.returncode, -signal.SIGXFSZ)

    def test_data_does_not_count_what_is_only_reserved(self):
        self.profile = "limits: {data: 200M}\n"
        reserve = "len(__import__('mmap').mmap(-1, 1 << 33, flags=2, prot=0))"
        self.assert_outcomes({reserve: 1 << 33, "resource.getrlimit(resource.RLIMIT_DATA)": [200 << 20] * 2})


class Syslog(Shell):
    @unittest.skipUnless(sandbox.IS_ROOT, "only root can mount a /dev of the test's own")
    def test_a_record_arrives_as_json(self):
        self.make("file", "dev/null")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log:
            log.bind(str(self.folder / "dev/log"))
            mount = ["unshare", "--mount", "sh", "-c", 'mount --bind dev /dev && exec "$@"', "sh"]
            result = sandbox.run([*mount, *self.command("--syslog", "cat", "file")], cwd=self.folder)
            if "Operation not permitted" in result.stderr:
                self.skipTest("this root cannot mount")
            head, _, line = log.recv(65536, socket.MSG_DONTWAIT).decode().partition(" lzbox: ")
        self.assertTrue(head.startswith("<36>"), head)
        self.assertEqual(json.loads(line)["path"], str(self.folder / "file"))


class Profiles(probe.Case):
    def test_several_add_up_and_the_later_overrides(self):
        self.make("a", "b")
        for name in "ab":
            text = f"include: base\nfiles: {{read: {name}}}\nenv: {{set: {{LAST: {name}}}}}\nexpect: {{deny: read a}}\n"
            sandbox.write_profile(self.folder, text, f"{name}.yaml")
        both = sandbox.lzbox("--profile", "a.yaml", "--profile", "b.yaml")
        script = 'read a <a; read b <b; echo "$a $b $LAST"'
        self.assertEqual(sandbox.run([*both, "sh", "-c", script], cwd=self.folder).stdout, "a b b\n")
        self.assertEqual(sandbox.run([*both, "--check"], cwd=self.folder).returncode, 0)
