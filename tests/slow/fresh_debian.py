"""The README's two commands work as written in a minimal Debian 12, from a git clone of HEAD."""

import subprocess
import unittest

import sandbox

HOURS = 3600


@unittest.skipUnless(sandbox.IS_ROOT, "debootstrap needs root")
class FreshDebian(unittest.TestCase):
    def test_the_demo_and_then_the_tests(self):
        sandbox.require_program("debootstrap")
        root = sandbox.temp_folder() / "root"
        for script, ending in ("scripts/demo", r"nginx served the page .*"), ("scripts/test", r" 0 failed, .*"):
            command = [sandbox.SOURCE / "scripts/in-fresh-debian", root, script]
            result = sandbox.run(command, timeout=2 * HOURS, stderr=subprocess.STDOUT, errors="replace")
            self.assertEqual(result.returncode, 0, result.stdout[-5000:])
            self.assertRegex(result.stdout[-500:], ending + r"\n\Z")
