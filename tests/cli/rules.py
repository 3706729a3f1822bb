"""Rules from profiles and options, as a running program meets them."""

import os
import unittest

import sandbox


class Rules(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()
        for name in ["a/file", "a/secret.key", "b/file"]:
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(name)

    def run_in(self, *arguments, **options):
        return sandbox.run(sandbox.lzbox(*arguments), cwd=self.folder, **options)

    def assert_prints(self, result, text):
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, text, ""))

    def test_base_starts_ordinary_programs_without_a_denial(self):
        for command in [
            ["id"],
            ["date"],
            ["ls", "-l", "/usr/share"],
            ["getent", "passwd", "root"],
            ["bash", "-c", "echo >/dev/null"],
            ["/usr/bin/python3", "-I", "-c", "import json, ssl, os; os.cpu_count()"],
        ]:
            with self.subTest(command):
                result = self.run_in(*command)
                self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_what_no_rule_allows_is_denied(self):
        result = self.run_in("--read", "a", "cat", "a/file", "b/file")
        self.assertEqual((result.returncode, result.stdout), (1, "a/file"))
        self.assertIn(f"--read {self.folder}/b/file", result.stderr)

    def test_quiet(self):
        result = self.run_in("--quiet", "cat", "b/file")
        self.assertEqual(result.stderr, "cat: b/file: Permission denied\n")

    def test_a_denial_names_the_deny_rule(self):
        sandbox.write_profile(self.folder, "include: base\nfiles:\n  read: a\n  deny: '**/*.key'\n")
        result = self.run_in("--profile", "profile.yaml", "--deny", "a/file", "cat", "a/secret.key", "a/file")
        self.assertEqual(result.stdout, "")
        self.assertIn("denied by profile.yaml:4", result.stderr)
        self.assertIn("denied by --deny a/file", result.stderr)

    def test_a_file_can_be_made_and_replaced(self):
        script = "echo 1 >a/new && rm a/new && echo 2 >a/new && cat a/new"
        self.assert_prints(self.run_in("--write", "a/new", "--exec", "/bin", "sh", "-c", script), "2\n")

    def test_no_link_can_be_planted_for_the_next_start(self):
        result = self.run_in("--write", "a/new", "ln", "-s", "../b", "a/new")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertFalse((self.folder / "a/new").is_symlink())

    def test_a_rename_between_writable_folders(self):
        script = "import os; os.mkdir('a/d'); os.rename('a/d', 'b/d'); os.rename('a/file', 'b/d/f')"
        rules = ["--write", "a", "--write", "b", "--deny", "**/*.key"]
        self.assert_prints(self.run_in(*rules, "/usr/bin/python3", "-I", "-c", script), "")
        self.assertTrue((self.folder / "b/d/f").exists())

    def test_the_profile_cannot_be_changed(self):
        text = "include: base\nfiles: {write: .., exec: /bin}\n"
        profile = sandbox.write_profile(self.folder / "a", text)
        script = "echo >a/profile.yaml; rm -f a/profile.yaml; mv b/file a/profile.yaml; mv a c; echo done"
        self.assertEqual(self.run_in("--profile", profile, "sh", "-c", script).stdout, "done\n")
        self.assertEqual(profile.read_text(), text)

    def test_a_script_needs_no_rule(self):
        script = self.folder / "a/script"
        script.write_text("#!/usr/bin/env sh\necho ran\n")
        script.chmod(0o755)
        self.assert_prints(self.run_in(script), "ran\n")

    def test_stdout_can_be_reopened(self):
        with open(self.folder / "b/log", "w") as log:
            result = self.run_in("--write", "/dev/stdout", "sh", "-c", "echo ran >/dev/stdout", stdout=log)
        self.assertEqual((result.stderr, (self.folder / "b/log").read_text()), ("", "ran\n"))

    def test_a_profile_can_come_down_a_pipe(self):
        text = "include: base\nfiles: {read: a}\n"
        self.assert_prints(self.run_in("--profile", "/dev/stdin", "cat", "a/file", input=text), "a/file")

    def test_signal_outside(self):
        command = ["sh", "-c", f"kill -0 {os.getpid()}"]
        self.assertEqual(self.run_in(*command).returncode, 1)
        profile = sandbox.write_profile(self.folder, "include: base\nsignal_outside: true\n")
        self.assert_prints(self.run_in("--profile", profile, *command), "")

    def test_the_program_inherits_no_descriptor_of_lzbox(self):
        self.assert_prints(self.run_in("ls", "/proc/self/fd"), "0\n1\n2\n3\n")
