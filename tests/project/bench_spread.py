"""The benchmark's spread for servers shows how far identical instances differ."""

import runpy
import unittest

import sandbox

paired_median = runpy.run_path(str(sandbox.SOURCE / "bench/estimates.py"))["paired_median"]


class Spread(unittest.TestCase):
    def test_a_slow_instance(self):
        self.assertAlmostEqual(paired_median([[90, 180], [100, 200], [110, 220]], {}).spread, 0.2)

    def test_instances_that_take_turns_as_the_median(self):
        samples = [[100, 90, 130], [110, 100, 80], [95, 120, 100]]
        self.assertGreater(paired_median(samples, {}).spread, 0.01)

    def test_drift_that_all_share_is_no_spread(self):
        self.assertEqual(paired_median([[100, 150, 200]] * 3, {}).spread, 0)
