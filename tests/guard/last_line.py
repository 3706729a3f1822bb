"""A program cannot put its death off by making the monitor's last line wait."""

import os
import signal
import unittest

import firing
import sandbox

SCRIPT = """
import os, threading
os.set_blocking(2, False)
try:
    while True:
        os.write(2, b"x")
except BlockingIOError:
    os.set_blocking(2, True)
thread = threading.Thread(target=os.open, args=("/etc/shadow", os.O_RDONLY), daemon=True)
thread.start()
thread.join(20)
os._exit(0)
"""


class LastLine(unittest.TestCase):
    @firing.without("monitor/reports/report.c", "if (fatal && ", "if (false && ")
    def test_a_full_pipe_does_not_keep_the_other_threads_alive(self):
        profile = sandbox.write_profile(
            sandbox.temp_folder(), "include: unconfined\non_violation: kill\nfiles: {deny: /etc/shadow}\n"
        )
        reader, writer = os.pipe()
        with open(reader), open(writer, "w") as unread:
            result = sandbox.run(sandbox.lzbox("--profile", profile, "/usr/bin/python3", "-c", SCRIPT), stderr=unread)
        self.assertEqual(result.returncode, -signal.SIGSYS)
