"""Checks for the tests in tests/machines, which run where a feature is really absent."""

import os
import re
import unittest

import sandbox


class LackingMachine(unittest.TestCase):
    def doctor(self):
        """Maps each feature that --doctor calls missing to its remedy."""
        result = sandbox.run([sandbox.binary(), "--doctor"])
        lines = result.stdout.splitlines()
        self.assertTrue(all(re.match("(ok|missing) ", line) for line in lines), result.stdout)
        self.assertNotEqual(result.returncode, 0)
        return dict(re.findall(r"^missing +([^:]+): (.+)$", result.stdout, re.MULTILINE))

    def run_echo(self, options, profile):
        path = sandbox.write_profile(sandbox.temp_folder(), f"version: 1\ninclude: base\n{profile}")
        return sandbox.run([sandbox.binary(), *options, "--profile", path, "echo", "ran"], as_user=True)

    def expect_refusal(self, features, options=(), profile=""):
        """lzbox runs nothing, and says of each feature just what --doctor says."""
        remedies = self.doctor()
        result = self.run_echo(options, profile)
        self.assertEqual((result.returncode, result.stdout), (125, ""), result.stderr)
        wanted = [f"lzbox: missing {feature}: {remedies[feature]}" for feature in features]
        self.assertCountEqual(result.stderr.splitlines(), wanted)

    def expect_success(self, options, profile=""):
        result = self.run_echo(options, profile)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "ran\n", ""))

    def expect_demo(self, fallbacks):
        result = sandbox.run([sandbox.SOURCE / "scripts/demo"], env={**os.environ, "LZBOX": sandbox.binary()})
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn((sandbox.SOURCE / "examples/nginx/www/index.html").read_text(), result.stdout)
        self.assertCountEqual(re.findall(r"using '?([^'\n]+?)'?\.$", result.stdout, re.MULTILINE), fallbacks)
