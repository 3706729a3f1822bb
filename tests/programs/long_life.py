"""Thousands of threads at once, and a monitor that does not grow. The slow suite has larger counts."""

import footprint
import sandbox
import unconfined

sandbox.require_real_processor()


class LongLife(footprint.DoesNotGrow, unconfined.SameAsNative):
    def test_5000_live_threads(self):
        self.expect_same([sandbox.helper("churn")], "done\n", input="crowd 5000\n")

    def test_threads(self):
        self.expect_no_growth("thread", 5000)

    def test_libraries(self):
        self.expect_no_growth("dlopen", 2000)

    def test_spawns(self):
        self.expect_no_growth("spawn", 500)
