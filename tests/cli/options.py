"""The command line, and lzbox's own exit statuses."""

import os
import unittest

import sandbox


def run(*arguments, **options):
    return sandbox.run(sandbox.lzbox(*arguments), **options)


class Options(unittest.TestCase):
    def assert_refused(self, arguments, message, status=125):
        result = run(*arguments)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertRegex(result.stderr, r"\Alzbox: [^\n]*\n\Z")
        self.assertIn(message, result.stderr)

    def test_version(self):
        self.assertRegex(run("--version").stdout, r"\Alzbox \d+\.\d+\.\d+\n\Z")

    def test_bad_options(self):
        for arguments, message in [
            ([], "no program to run"),
            (["--raed", "/", "true"], "unknown option '--raed'; did you mean '--read'?"),
            (["-x", "true"], "unknown option '-x'"),
            (["--read"], "--read needs a value"),
            (["--read", "--quiet", "true"], "--read needs a value"),
            (["--quiet=1", "true"], "--quiet takes no value"),
            (["--set", "A", "true"], "--set takes NAME=VALUE"),
            (["--rewrite", "fast", "true"], "--rewrite takes lazy|eager|off, not 'fast'"),
            (["--profile", "base", "--profile", "nginks", "true"], "no profile 'nginks'"),
            (["--profile", "none", "true"], "no profile 'none'"),
            (["--bind", "80", "true"], "--bind: bad network rule '80'"),
            (["--read", "", "true"], "the path is empty"),
            (["--doctor", "true"], "runs no program"),
            (["--a\x1b\n"], "'--a\\x1b\\x0a'"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(arguments, message)

    def test_a_broken_profile_gives_its_file_and_line(self):
        profile = sandbox.write_profile(sandbox.temp_folder(), "version: 1\nfiles:\n  raed: [/]\n")
        self.assert_refused(["--profile", profile, "true"], f"{profile}:3:3: unknown key")

    def test_a_program_that_is_missing_or_cannot_be_run(self):
        folder = sandbox.temp_folder()
        (folder / "data").touch()
        self.assert_refused(["no-such-program"], "not found", 127)
        self.assert_refused([folder / "none"], "No such file", 127)
        self.assert_refused([folder / "data"], "Permission denied", 126)
        self.assert_refused([folder], "Is a directory", 126)

    def test_no_program_is_its_own_executable_before_it_runs(self):
        script = sandbox.temp_folder() / "script"
        script.write_text("#!/proc/self/exe\n")
        script.chmod(0o755)
        for program in "/proc/self/exe", script:
            self.assert_refused([program], "No such file", 127)

    def test_options_end_at_the_program(self):
        for start in [[], ["--"], ["--backend", "sud", "--intercept=all", "--rewrite", "off"]]:
            result = run(*start, "sh", "-c", 'echo "$@"; exit 7', "sh", "--help", "--", "")
            self.assertEqual((result.returncode, result.stdout), (7, "--help -- \n"), result.stderr)

    def test_environment(self):
        outer = {"PATH": os.defpath, "LC_X": "1", "TOKEN": "2", "KEPT": "3", "TZ": "4"}
        result = run("--env", "KEPT", "--env", "TZ=${a}=b", "env", env=outer)
        expected = ["KEPT=3", "LC_X=1", f"PATH={os.defpath}", "TZ=${a}=b"]
        self.assertEqual(sorted(result.stdout.split()), expected, result.stderr)

    def test_a_program_is_found_with_no_environment(self):
        result = run("env", env={})
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))
