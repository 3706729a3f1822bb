"""A program cannot pass a string of its own off as what one monitor tells the next."""

import unittest

import firing
import sandbox
import stress

WHOLE, SHIFTED, STOPPED = "0", "3", "125"


class Handover(unittest.TestCase):
    def test_shifted_pointers_stop_the_process(self):
        command = [sandbox.helper("split_environment"), stress.scaled(200, 10)]
        result = sandbox.run(sandbox.lzbox("--exec", "/bin/false", *command))
        endings = result.stdout.split()
        self.assertLessEqual(set(endings), {WHOLE, STOPPED}, result.stderr)
        self.assertEqual(result.stderr.count("reading the handover failed"), endings.count(STOPPED))
        if SHIFTED in sandbox.run(command).stdout.split():
            firing.shown("handover/split_environment")
        else:
            firing.not_shown("handover/split_environment", "the two threads never ran at the same time")
