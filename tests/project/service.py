"""The systemd unit for nginx is valid, and its commands work when they are run as systemd would run them."""

import configparser
import os
import shlex
import shutil
import signal
import unittest
from pathlib import Path

import nginx_site
import sandbox

UNIT = sandbox.SOURCE / "packaging/lzbox-nginx.service"


def setUpModule():
    nginx_site.replace_stock_folders("/usr/local/bin")
    shutil.copy(sandbox.binary(), "/usr/local/bin")


class Service(unittest.TestCase):
    def test_systemd_finds_no_fault(self):
        result = sandbox.run([sandbox.require_program("systemd-analyze"), "verify", "--man=no", UNIT])
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_start_reload_and_stop(self):
        unit = configparser.ConfigParser(interpolation=None)
        unit.read(UNIT)
        service, environment = unit["Service"], {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"}
        pid_file = Path(service["PIDFile"])
        program, *words = shlex.split(service["ExecStart"])
        started = sandbox.run([program, *sandbox.OPTIONS, *words], cwd="/", env=environment)
        self.assertEqual((started.returncode, started.stderr), (0, ""))
        master = sandbox.wait_until(lambda: pid_file.exists() and int(pid_file.read_text() or 0), "the pid file")
        try:
            self.assertEqual(nginx_site.get(80).status, 200)
            old = nginx_site.leaves_below(master)
            reload = shlex.split(service["ExecReload"].replace("$MAINPID", str(master)))
            self.assertEqual(sandbox.run(reload, env=environment).returncode, 0)
            sandbox.wait_until(lambda: not old & nginx_site.leaves_below(master), "the old workers to end")
            self.assertEqual(nginx_site.get(80).status, 200)
        finally:
            os.kill(master, signal.Signals[service["KillSignal"]])
        sandbox.wait_until(lambda: master not in nginx_site.live_parents(), "the master to end")
        self.assertFalse(pid_file.exists())
        self.assertNotIn("denied", Path("/var/log/nginx/error.log").read_text())
