"""The shipped profiles git and git-clone: a commit with a hook, a clone and a pull."""

import sandbox
import workshop


class Git(workshop.Case):
    PROFILE = "git"

    def setUp(self):
        super().setUp()
        workshop.write(self.project, {"file": "one\n", "folder/other": "", ".gitignore": ".env*\n"})
        (self.project / ".git/hooks/pre-commit").symlink_to(self.probe)

    def test_commit(self):
        self.job("git", "add", "file", "folder", ".gitignore")
        self.job("git", "commit", "-m", "First")
        for words in "mv file folder", "stash", "checkout -b config", "stash pop", "commit -am Second", "gc", "status":
            self.job("git", *words.split())
        self.assertEqual(self.job("git", "log", "--format=%an: %s"), "You: Second\nYou: First\n")
        self.assert_contained("git", "commit", "--allow-empty", "-m", "Third")

    def test_git_cannot_be_led_to_other_hooks(self):
        for script in "git config core.hooksPath folder", "echo .. >.git/commondir", "echo >folder/.git", "mv .git old":
            with self.subTest(script):
                command = sandbox.lzbox("--profile", "git", "sh", "-c", script)
                result = sandbox.run(command, cwd=self.project, env=self.environment)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn("lzbox: denied write", result.stderr)

    def test_clone_and_pull(self):
        workshop.write(self.project, {".npmrc": "tracked"})
        self.natively("git", "add", "file", ".npmrc")
        self.natively("git", "commit", "-m", "First")
        self.natively("git", "clone", "--bare", ".", self.served / "a.git")
        self.natively("git", "-C", self.served / "a.git", "update-server-info")
        self.PROFILE = "git-clone"
        self.job("git", "clone", f"{self.url}/a.git", "copy")
        self.PROFILE, self.project = "git", self.project / "copy"
        self.assertEqual((self.project / ".npmrc").read_text(), "tracked")
        self.assertIn("up to date", self.job("git", "pull"))
