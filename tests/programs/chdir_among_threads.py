"""A chdir does not stop and wake every thread that uses a relative path."""

import os
import unittest

import sandbox
import stress

THREADS, CHDIRS = 30, 15


class ChdirAmongThreads(unittest.TestCase):
    def test_few_threads_sleep(self):
        sandbox.require_real_processor()
        # On one processor, threads seldom sleep at the monitor's locks.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        folder = sandbox.temp_folder()
        command = sandbox.lzbox("--write", folder, sandbox.helper("chdir_among_threads"), THREADS, CHDIRS)
        result = sandbox.run(command, cwd=folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        counts = stress.counts(result.stdout)
        self.assertEqual(counts["failures"], 0)
        self.assertLess(counts["sleeps"], THREADS * CHDIRS, counts)
