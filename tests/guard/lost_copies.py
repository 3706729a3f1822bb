"""A heap that shrinks does not take out-of-line code with it."""

import unittest

import firing
import sandbox


class LostCopies(unittest.TestCase):
    @firing.without("monitor/calls/memory.c", "before, REGION_STUBS)", "0, REGION_STUBS)")
    def test_the_area_stays(self):
        result = sandbox.run(["setarch", "-L", *sandbox.lzbox(sandbox.helper("lost_copies"))])
        self.assertEqual(result.returncode, 0, result.stderr)
