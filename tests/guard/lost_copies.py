"""A copy of code is known to the monitor as code, whatever has become of the area that it lies in."""

import errno
import unittest

import firing
import sandbox


class LostCopies(unittest.TestCase):
    @firing.without("monitor/code/staging.c", "if (result >= 0 && like != NULL) {", "if (result >= 0 && like != NULL && like->kind != REGION_STUBS) {")
    def test_the_next_copy_is_listed(self):
        result = sandbox.run(sandbox.lzbox(sandbox.helper("lost_copies")))
        self.assertEqual(result.returncode, errno.EPERM, result.stderr)
