"""A processor without protection keys: lzbox asks for --no-mpk, and never falls back to it unasked."""

import lacking

MISSING = ["protection keys", "signals on a key-protected stack"]


class CpuWithoutKeys(lacking.LackingMachine):
    def test_doctor(self):
        remedies = self.doctor()
        self.assertCountEqual(remedies, MISSING)
        self.assertIn("--no-mpk", remedies["protection keys"])

    def test_refuses_to_start(self):
        self.expect_refusal(["protection keys"])

    def test_runs_with_the_remedy(self):
        self.expect_success(["--no-mpk"])

    def test_demo(self):
        self.expect_demo(["--no-mpk"])
