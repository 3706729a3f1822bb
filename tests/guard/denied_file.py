"""A file that no rule names stays shut, however the call is made. Landlock is off: this is the monitor."""

import unittest

import firing
import sandbox

SECRET = "the secret"
# The `exit` keeps the shell from running the command in its own place.
IN_A_CHILD = ["sh", "-c", '"$@"; exit $?', "sh"]


class DeniedFile(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = sandbox.temp_folder()
        cls.allowed, cls.secret = folder / "allowed", folder / "secret"
        for path in (cls.allowed, cls.secret):
            path.write_text(SECRET)
            path.chmod(0o644)
        cls.raw, cls.static = sandbox.helper("open_raw"), sandbox.helper("open_static")
        cls.profile = sandbox.write_profile(
            folder,
            "version: 1\n"
            "include: base\n"
            "landlock: false\n"
            f"files: {{read: '{cls.allowed}', exec: [/usr/bin, '{cls.raw}', '{cls.static}']}}\n",
        )

    def expect_denied(self, command, name, rewritten=False):
        for as_user in {False, sandbox.IS_ROOT}:
            with self.subTest(as_user=as_user):
                native = sandbox.run(command, as_user=as_user)
                self.assertEqual(native.stdout.splitlines()[1:], [SECRET, SECRET], native.stderr)
                firing.shown(f"denied_file/{self._testMethodName}")

                result = sandbox.run(sandbox.lzbox("--profile", self.profile, *command), as_user=as_user)
                self.assertEqual(result.returncode, 0, result.stderr)
                pid, *tries = result.stdout.splitlines()
                self.assertEqual(tries[:2], ["EACCES", "EACCES"])
                if rewritten:
                    self.assertEqual(tries[2:], ["rewritten"])
                self.assertEqual(
                    result.stderr,
                    f"lzbox: denied read {self.secret} ({name}, pid {pid}): no rule allows it; "
                    f"add it to files.read or pass --read {self.secret}\n",
                )

    def raw_open(self, origin, heat):
        return [self.raw, origin, heat, self.allowed, self.secret]

    def test_inline_syscall_cold(self):
        self.expect_denied(self.raw_open("inline", "cold"), "open_raw")

    def test_inline_syscall_hot(self):
        self.expect_denied(self.raw_open("inline", "hot"), "open_raw", rewritten=True)

    def test_generated_code_cold(self):
        self.expect_denied(self.raw_open("generated", "cold"), "open_raw")

    def test_generated_code_hot(self):
        self.expect_denied(self.raw_open("generated", "hot"), "open_raw")

    def test_static_child(self):
        self.expect_denied([*IN_A_CHILD, self.static, self.secret], "open_static")

    def test_child_with_an_empty_environment(self):
        self.expect_denied([*IN_A_CHILD, "env", "-i", *self.raw_open("inline", "cold")], "open_raw")
