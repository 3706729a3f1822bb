"""Debian 12's own Linux 6.1, which cannot run the keyed monitor and lacks parts of Landlock."""

import lacking

KEYED_STACK = "signals on a key-protected stack"
NETWORK = "Landlock network rules"
SCOPE = "Landlock signal scope"
REMEDIES = {NETWORK: "landlock: false", SCOPE: "signal_outside: true"}


class OldKernel(lacking.LackingMachine):
    def test_doctor(self):
        remedies = self.doctor()
        self.assertCountEqual(remedies, [KEYED_STACK, *REMEDIES])
        for feature, remedy in REMEDIES.items():
            self.assertIn(remedy, remedies[feature])

    def test_names_all_that_is_missing_at_once(self):
        self.expect_refusal(REMEDIES, ["--no-mpk"])

    def test_each_remedy_is_needed(self):
        self.expect_refusal([NETWORK], ["--no-mpk"], "signal_outside: true\n")
        self.expect_refusal([SCOPE], ["--no-mpk"], "landlock: false\n")

    def test_runs_with_the_remedies(self):
        self.expect_success([], "landlock: false\n")
        self.expect_success(["--no-mpk"], "landlock: false\nsignal_outside: true\n")

    def test_demo(self):
        self.expect_demo(REMEDIES.values())
