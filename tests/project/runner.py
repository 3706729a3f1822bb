"""tests/support/run_file.py chooses cases, and tells a file that skipped something from one that skipped all."""

import os
import re
import sys
import unittest

import sandbox

SAMPLE = """
import unittest
class Rows:
    def test_rows(self): print("ran", *self.cases)
class First(unittest.TestCase):
    def test_passes(self): print("ran passes")
    def test_skips(self): self.skipTest("no such device")
class Second(Rows, unittest.TestCase):
    cases = {"one": 1, "two": 2}
    def test_fails(self): self.fail()
    def test_in_part(self):
        with self.subTest(): self.skipTest("not this part")
        with self.subTest(): print("ran part")
"""


class Runner(unittest.TestCase):
    def outcome(self, *cases, text=SAMPLE, variable=""):
        """The exit status, and the lines about what ran and what did not."""
        file = sandbox.write_profile(sandbox.temp_folder(), text, "sample.py")
        command = [sys.executable, sandbox.SOURCE / "tests/support/run_file.py", file, *cases]
        result = sandbox.run(command, env={**os.environ, "LZBOX_TEST_CASE": variable})
        self.stderr = result.stderr
        return result.returncode, [re.sub(r": .*: ", ": ", line) for line in result.stdout.splitlines()]

    def test_a_skipped_case_is_listed_beside_the_passes(self):
        self.assertEqual(self.outcome("First"), (0, ["ran passes", "skipped case: no such device"]))
        self.assertEqual(self.outcome("test_in_part"), (0, ["ran part", "skipped case: not this part"]))

    def test_a_file_that_only_skips_is_skipped(self):
        self.assertEqual(self.outcome("First.test_skips"), (77, ["skipped: no such device"]))

    def test_a_failure_or_an_empty_file_fails(self):
        self.assertEqual(self.outcome()[0], 1)
        self.assertEqual(self.outcome(text=""), (1, []))

    def test_one_row_of_a_table(self):
        self.assertEqual(self.outcome(variable="two"), (0, ["ran two"]))

    def test_an_unknown_case_gets_the_list(self):
        self.assertEqual(self.outcome("test_pass"), (1, []))
        self.assertIn("First.test_passes", self.stderr)
