"""Under `jit: false`, memory that takes the place of a file's code does not become code itself."""

import unittest

import firing
import sandbox

REFUSED = 2


class StaleCode(unittest.TestCase):
    def test_a_hole_in_a_child(self):
        self.assertEqual(sandbox.run([sandbox.helper("stale_code"), "native"]).returncode, 0)
        firing.shown("stale_code")
        profile = sandbox.write_profile(sandbox.temp_folder(), "include: base\njit: false\n")
        result = sandbox.run(sandbox.lzbox("--profile", profile, sandbox.helper("stale_code")))
        self.assertEqual(result.returncode, REFUSED, result.stderr)
