"""What the shipped profiles build and python, and those for packages, do around the program."""

import os
import tempfile
from pathlib import Path

import sandbox
import workshop

MULTIPROCESSING = """import multiprocessing, multiprocessing.shared_memory
if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        context = multiprocessing.get_context(method)
        with context.Manager() as manager, context.Pool(1) as pool:
            print(pool.apply(sum, [manager.list(context.Array("i", [1, 2])[:])]))
    multiprocessing.shared_memory.SharedMemory(create=True, size=1).unlink()
"""


class Build(workshop.Case):
    PROFILE = "build"

    def lzbox(self, *words, cwd=None):
        return sandbox.run(sandbox.lzbox(*words), cwd=cwd or self.project, env=self.environment)

    def test_git_can_be_asked_and_not_changed(self):
        self.natively("git", "commit", "--allow-empty", "-m", "First")
        question = ["git", "describe", "--always", "--dirty"]
        self.assertEqual(self.job(*question), self.natively(*question))
        self.assertEqual(self.job("git", "config", "user.name"), "You\n")
        plant = 'touch .git/hooks/a app/.git/hooks/a; mkdir -p "$TMPDIR/new/.git/a"; mv "$TMPDIR/new" .'
        self.lzbox("--profile", "build", "sh", "-c", plant)
        self.assertEqual(list(self.project.rglob("a")), [])

    def test_a_rule_for_the_home_folder_does_not_reach_a_redirects_target(self):
        self.job("--deny", self.home / ".config", "sh", "-c", "echo >/dev/null")

    def test_temporary_folders_are_private(self):
        outside = self.enterContext(tempfile.NamedTemporaryFile(dir="/tmp")).name
        script = (
            f"test ! -e {outside}; echo >{outside}; tool=$(mktemp); cp /bin/echo $tool; chmod +x $tool; $tool $tool"
        )
        self.assertFalse(Path(self.job("sh", "-ec", script).strip()).exists())
        self.assertEqual(Path(outside).read_text(), "")

    def test_a_shipped_private_folder_gives_way_to_the_users_rule(self):
        outside = self.enterContext(tempfile.NamedTemporaryFile(dir="/tmp", prefix="lzbox-test-")).name
        script = ["sh", "-ec", f"mktemp; cat {outside}"]
        for options in "--read /", "--read /tmp", "--write /tmp", "--read /tmp/lzbox-test-*":
            with self.subTest(options):
                self.job(*options.split(), *script)
                self.assertIn(
                    "No such", self.lzbox("--profile", "build", *options.split(), "--private", "/tmp", *script).stderr
                )
        self.assertEqual(self.lzbox("--profile", "build", *script, cwd="/tmp").returncode, 0)

    def test_missing_parents_inside_a_private_folder_are_made_on_the_host(self):
        target = sandbox.temp_folder("/tmp") / "a/b/out"
        self.job("--write", target, "mkdir", "-p", target)
        self.assertTrue(target.is_dir())

    def test_the_home_folder_gets_a_warning(self):
        for profile, folder, warns in [
            *(("build", self.home, True), ("npm", self.home, True), ("git", self.home.parent, True)),
            *(("build", self.project, False), ("python", self.home, False), ("unconfined", self.home, False)),
        ]:
            with self.subTest(profile=profile, folder=folder):
                result = self.lzbox("--profile", profile, "true", cwd=folder)
                self.assertEqual((result.returncode, "whole home folder" in result.stderr), (0, warns))

    def test_each_working_folder_has_its_own_cache(self):
        self.PROFILE = "pip"
        cache = Path(self.job("sh", "-c", 'cd "$XDG_CACHE_HOME" && touch kept && pwd').strip())
        self.assertTrue((cache / "kept").exists())
        for folder in self.home / ".local", self.project / "app":
            self.assertIn("denied write", self.lzbox("--profile", "pip", "rm", cache / "kept", cwd=folder).stderr)

    def test_a_variable_from_the_environment(self):
        profile = sandbox.write_profile(self.served, 'files: {read: "${env:TOOLS:-~/tools}/bin"}\n')
        for value, path in ("", "~/tools/bin"), ("/a*", "/a*/bin"):
            self.environment["TOOLS"] = value
            for target, status in (path.replace("~", str(self.home)), 0), ("/ab/bin", 1):
                self.assertEqual(self.lzbox("--profile", profile, "--explain", "read", target).returncode, status)
        for wrong in "${env:TOOLS}", "${env::-a}", "${env:A:-${B}}", "${env:A:-a":
            sandbox.write_profile(self.served, f'files: {{read: "{wrong}"}}\n')
            self.assertRegex(self.lzbox("--profile", profile, "--check").stderr, r"yaml:1:\d+: an environment variable")

    def test_python_runs_all_of_multiprocessing(self):
        workshop.write(self.project, {"main.py": MULTIPROCESSING})
        result = self.lzbox("--profile", "python", "python3", "main.py")
        self.assertEqual((result.stdout, result.stderr), ("3\n3\n3\n", ""))

    def test_no_credentials(self):
        options = ["--profile", "base", "--profile", "no-credentials", "--read", "/"]
        workshop.write(self.project, {".env.example": "sample"})
        files = [self.home / name for name in workshop.CREDENTIALS]
        self.assertEqual(self.lzbox(*options, "cat", ".env.example", *files).stdout, "sample")

    def test_security_policies_can_be_read_under_base(self):
        for name in "ImageMagick-6/policy.xml", "gnutls/config", "java-17-openjdk/security/java.security":
            self.assertEqual(self.lzbox("--explain", "read", os.path.join("/etc", name)).returncode, 0, name)
