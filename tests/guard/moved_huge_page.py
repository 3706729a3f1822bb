"""Code stays listed when it lies within the rounded length of an mremap that the kernel has not rounded."""

import unittest

import firing
import sandbox

NO_HUGE_PAGES = 100


class MovedHugePage(unittest.TestCase):
    @firing.without("monitor/calls/memory.c", "regions_reach(result, result + new_size, REGION_CODE)", "false")
    def test_the_neighbour_stays_code(self):
        result = sandbox.run(sandbox.lzbox(sandbox.helper("moved_huge_page")))
        if result.returncode == NO_HUGE_PAGES:
            self.skipTest("this kernel has no huge pages")
        self.assertEqual(result.returncode, 0, result.stderr)
