"""A file that the sandbox cannot change is read by the first process that runs it, and by no later one."""

import os
import shutil
import time
import unittest

import sandbox

CODE_KIB = 16 << 10


def image_takes_attributes():
    fd = os.memfd_create("probe")
    try:
        os.setxattr(fd, "user.probe", b"")
        return True
    except OSError:
        return False
    finally:
        os.close(fd)


@unittest.skipUnless(image_takes_attributes(), "a memfd has extended attributes since Linux 6.6")
class ScannedOnce(unittest.TestCase):
    def test_a_sibling_does_not_read_the_code_again(self):
        program = shutil.copy(sandbox.helper("large_code"), sandbox.temp_folder())
        time.sleep(0.1)  # a file counts as unchanged only if it is older than the sandbox
        result = sandbox.run(sandbox.lzbox("--exec", program, "sh", "-c", '"$0" && "$0"', program))
        first, second = map(int, result.stdout.split())
        self.assertGreater(first, CODE_KIB)
        self.assertLess(second, first - CODE_KIB / 2)
