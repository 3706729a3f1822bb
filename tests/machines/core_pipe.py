"""A core_pattern that pipes to a program ignores a limit of 0, and must still get no dump of the sandbox."""

import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

import sandbox

CRASH = "ulimit -c 0; ulimit -H -c; kill -ABRT $$"


@unittest.skipUnless("LZBOX_EMULATED" in os.environ, "it changes core_pattern, so it runs only under scripts/in-vm")
class CorePipe(unittest.TestCase):
    def dumps(self, *prefix):
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.RLIM_INFINITY))
        Path("/proc/sys/kernel/core_pattern").write_text("|/bin/dd of=/dev/null")
        with sandbox.start([*prefix, "/bin/sh", "-c", CRASH], stdout=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.read(), b"0\n")
            ending = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.assertEqual(ending.si_status, signal.SIGABRT)
        return ending.si_code == os.CLD_DUMPED

    def test_dumps_with_no_sandbox(self):
        self.assertTrue(self.dumps())

    def test_no_dump_in_the_sandbox(self):
        for backend in ("sud", "seccomp"):
            with self.subTest(backend):
                self.assertFalse(self.dumps(*sandbox.lzbox("--backend", backend, "--profile", "unconfined")))
