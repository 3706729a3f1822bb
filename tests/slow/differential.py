"""Random sequences of calls, with new seeds on every run, for ten minutes or for LZBOX_TEST_SECONDS."""

import itertools
import os
import random
import time

import differential


class Sequences(differential.Case):
    def test_new_seeds(self):
        deadline = time.monotonic() + float(os.environ.get("LZBOX_TEST_SECONDS", 600))
        first = random.randrange(10**9)
        ways = itertools.product(map(differential.Comparison, differential.PROFILES), [False, True])
        for seed, (comparison, threads) in enumerate(itertools.cycle(ways), first):
            self.expect_no_difference(comparison, seed, threads)
            if time.monotonic() > deadline:
                print(f"seeds {first} to {seed} show no difference")
                break
