"""The `console` blocks of the README and the tutorial do what they show. docs/testing.md has the convention."""

import re
import shlex
import subprocess
import unittest

import sandbox

HOME = "/home/you"


def pattern(shown):
    """`...` stands for any text within a line, or alone on its line for any lines."""
    lines = (
        r"(?:.*\n)*" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + r"\n"
        for line in shown.splitlines()
    )
    return re.sub(r"pid\\ \d+", r"pid \\d+", "".join(lines))


class Examples(unittest.TestCase):
    def setUp(self):
        # A profile with a private /tmp would hide a home folder there.
        self.home, programs = sandbox.temp_folder("/var/tmp"), sandbox.temp_folder()
        self.work = self.home / "work"
        self.work.mkdir()
        (programs / "lzbox").write_text(f'#!/bin/sh\nexec {shlex.join(sandbox.lzbox())} "$@"\n')
        (programs / "lzbox").chmod(0o755)
        self.environment = {"PATH": f"{programs}:/usr/bin:/bin", "HOME": str(self.home), "LANG": "C.UTF-8"}

    def expect(self, command, shown):
        sandbox.give_to_user(self.home)
        words = ["bash", "-c", command.replace(HOME, str(self.home))]
        result = sandbox.run(words, as_user=True, cwd=self.work, env=self.environment, stderr=subprocess.STDOUT)
        output = result.stdout.replace(str(self.home), HOME)
        self.assertTrue(re.fullmatch(pattern(shown), output), f"\n$ {command}\n{output}--- but the page has\n{shown}")

    def follow(self, page):
        commands = 0
        for label, body in re.findall(r"^```(.*)\n((?s:.*?))^```$", page.read_text(), re.MULTILINE):
            if name := label.partition(" file=")[2]:
                (self.work / name).write_text(body)
            elif label == "console":
                before, *steps = re.split(r"^\$ ", body, flags=re.MULTILINE)
                self.assertEqual(before, "", "a console block starts with a command")
                for step in steps:
                    self.expect(*step.split("\n", 1))
                commands += len(steps)
        self.assertGreater(commands, 0, f"{page.name} has no console block")

    def test_the_tutorial(self):
        self.follow(sandbox.SOURCE / "docs/tutorial.md")

    def test_the_tutorial_for_builds(self):
        self.follow(sandbox.SOURCE / "docs/tutorial-build.md")

    def test_the_tutorial_for_services(self):
        self.follow(sandbox.SOURCE / "docs/tutorial-service.md")

    def test_the_readme(self):
        page = sandbox.SOURCE / "README.md"
        if not page.exists():
            self.skipTest("there is no README.md")
        self.follow(page)

    def test_other_output_fails(self):
        for shown in "", "b\n", "a\n", "a...\nc\n":
            with self.subTest(shown), self.assertRaises(AssertionError):
                self.expect("echo a; echo b", shown)
