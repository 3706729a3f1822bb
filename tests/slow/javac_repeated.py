"""javac succeeds 30 times in a row."""

import unittest

import javac


class Javac(unittest.TestCase):
    def test_thirty_runs(self):
        javac.expect_native_classes(self, runs=30)
