"""Runs Python expressions inside a sandbox, and tells how each one ended."""

import json
import unittest

import sandbox

SCRIPT = """
import ctypes, errno, json, os, resource, socket, sys
def read(path):
    with open(path) as file: return file.read()
def write(path, text=""):
    with open(path, "a") as file: file.write(text)
def outcome(expression):
    try: return eval(expression)
    except OSError as error: return errno.errorcode[error.errno]
    except ValueError as error: return str(error)
print(json.dumps([outcome(item) for item in json.load(sys.stdin)], default=lambda value: True))
"""
PYTHON = ["/usr/bin/python3", "-I", "-S", "-c", SCRIPT]


class Case(unittest.TestCase):
    """Works in an empty folder, under `base` and the lines of `self.profile`."""

    profile = ""

    def setUp(self):
        self.folder = sandbox.temp_folder()

    def make(self, *names):
        """Files that hold their own names."""
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(name, errors="replace")

    def command(self, *arguments):
        sandbox.write_profile(self.folder, "include: base\n" + self.profile, "p.yaml")
        return sandbox.lzbox("--profile", "p.yaml", *arguments)

    def lzbox(self, *arguments, **options):
        return sandbox.run(self.command(*arguments), cwd=self.folder, **options)

    def outcomes(self, expressions, *options):
        """The value of each expression, or the name of its errno. Leaves the messages in `self.stderr`."""
        result = self.lzbox(*options, *PYTHON, input=json.dumps(list(expressions)))
        self.stderr = result.stderr
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def assert_outcomes(self, expected, *options):
        self.assertEqual(dict(zip(expected, self.outcomes(expected, *options))), expected, self.stderr)
