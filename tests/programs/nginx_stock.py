"""Debian's nginx with its stock configuration, under the shipped profile, as root."""

import os
import pwd
import re
import signal
import unittest
from pathlib import Path

import nginx_site
import sandbox

PID_FILE = Path("/run/nginx.pid")
LOGS = Path("/var/log/nginx")


def setUpModule():
    nginx_site.replace_stock_folders()


def user_ids(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return set(map(int, re.search(r"^Uid:(.*)", status, re.MULTILINE)[1].split()))


def written_pid():
    return PID_FILE.exists() and int(PID_FILE.read_text() or 0)


def kill_daemon():
    """The master removes its pid file as it ends, so this acts only after a failure."""
    master = written_pid()
    if master in nginx_site.live_parents():
        for pid in [master, *nginx_site.leaves_below(master)]:
            os.kill(pid, signal.SIGKILL)


class StockConfiguration(unittest.TestCase):
    def test_daemonises_and_serves_the_default_page(self):
        empty = sandbox.temp_folder()
        # A file, because the daemon would hold a pipe open.
        output = sandbox.temp_folder() / "output"
        self.addCleanup(kill_daemon)
        with output.open("ab") as stream:
            result = sandbox.run(
                sandbox.lzbox("--profile", "nginx.yaml", "nginx"),
                cwd=empty,
                env={"PATH": "/usr/sbin:/usr/bin", "HOME": str(empty)},
                stdout=stream,
                stderr=stream,
            )
        self.assertEqual(result.returncode, 0, output.read_text())

        master = sandbox.wait_until(written_pid, "the pid file")
        # The parent may write the pid file before the daemon has run at all.
        sandbox.wait_until(lambda: os.getsid(master) == master, "the master to start a session of its own")
        self.assertEqual(nginx_site.get(80), (200, nginx_site.PAGE))

        def workers_are_www_data():
            users = [user_ids(worker) for worker in nginx_site.leaves_below(master)]
            return users and all(ids == {pwd.getpwnam("www-data").pw_uid} for ids in users)

        sandbox.wait_until(workers_are_www_data, "every worker to become www-data")
        self.assertEqual(user_ids(master), {0})

        os.kill(master, signal.SIGQUIT)
        sandbox.wait_until(lambda: master not in nginx_site.live_parents(), "the master to end")
        self.assertFalse(PID_FILE.exists())
        self.assertIn('"GET / HTTP/1.0" 200', (LOGS / "access.log").read_text())
        self.assertEqual(output.read_text(), "")
        # Once nginx has replaced descriptor 2, a denial shows only as nginx's own complaint.
        self.assertEqual((LOGS / "error.log").read_text(), "")
