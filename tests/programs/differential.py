"""Random sequences of calls end under real profiles as they do natively. slow/differential tries many more."""

import os

import differential

SEEDS = range(2 if "LZBOX_EMULATED" in os.environ else 8)


class Sequences(differential.Case):
    def try_seeds(self, kind, first):
        comparison = differential.Comparison(kind)
        for seed in SEEDS:
            self.expect_no_difference(comparison, first + seed, threads=seed % 2 == 1)

    def test_plain(self):
        self.try_seeds("plain", 0)

    def test_redirected(self):
        self.try_seeds("redirected", 100)

    def test_hidden(self):
        self.try_seeds("hidden", 200)

    def test_a_difference_is_found_and_shrunk(self):
        """The profile denies names that end in .key, which no random sequence uses."""
        comparison = differential.Comparison("plain")
        cause = ["mkdir('new', 0o755)", "mkdir('new/a.key', 0o755)"]
        others = [f"mkdir('{name}', 0o755)" for name in "abcd"]
        lines = [*others[:2], cause[0], *others[2:], cause[1], "rmdir('a')"]
        report = comparison.report(lines, comparison.difference(lines)).splitlines()
        self.assertEqual([line for line in report if not line.startswith("#")], cause)
        self.assertIn("# sandboxed: EACCES", report)
