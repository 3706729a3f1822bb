"""The monitor's memory, mappings and descriptors do not grow in a process that lives long."""

import footprint


class LongLife(footprint.DoesNotGrow):
    def test_threads(self):
        self.expect_no_growth("thread", 100_000)

    def test_libraries(self):
        self.expect_no_growth("dlopen", 10_000)

    def test_spawns(self):
        self.expect_no_growth("spawn", 10_000)
