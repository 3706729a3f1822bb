"""Debian 12's own Linux 6.1, which writes signal frames under the program's PKRU and lacks parts of Landlock."""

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
            self.assertIn("second wall", remedies[feature])
            self.assertIn(remedy, remedies[feature])

    def test_runs_with_keys_and_nothing_added(self):
        self.expect_success([])

    def test_the_seccomp_backend_says_what_it_needs(self):
        self.expect_refusal([KEYED_STACK], ["--backend", "seccomp"])

    def test_without_keys_it_names_all_that_is_missing_at_once(self):
        self.expect_refusal(REMEDIES, ["--no-mpk"])

    def test_without_keys_each_remedy_is_needed(self):
        self.expect_refusal([NETWORK], ["--no-mpk"], "signal_outside: true\n")
        self.expect_refusal([SCOPE], ["--no-mpk"], "landlock: false\n")
        self.expect_success(["--no-mpk"], "landlock: false\nsignal_outside: true\n")

    def test_demo(self):
        self.expect_demo([])
