"""A chdir does not stop and wake every thread that uses a relative path."""

import unittest

import sandbox
import stress

THREADS = CHDIRS = 200


class ChdirAmongThreads(unittest.TestCase):
    def test_few_threads_sleep(self):
        sandbox.require_real_processor()
        folder = sandbox.temp_folder()
        command = sandbox.lzbox("--write", folder, sandbox.helper("chdir_among_threads"), THREADS, CHDIRS)
        result = sandbox.run(command, cwd=folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        counts = stress.counts(result.stdout)
        self.assertEqual(counts["failures"], 0)
        # The threads also meet at the monitor's locks, the more often the longer they run.
        self.assertLess(counts["sleeps"], THREADS * CHDIRS / 4 + counts["rounds"] / 8, counts)
