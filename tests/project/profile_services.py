"""The shipped profiles postgresql and php-fpm, with Debian's servers in namespaces of the test's own."""

import glob
import os
import pwd
import shutil
import signal
import socket
import struct
import subprocess
import unittest
from pathlib import Path

import namespaces
import sandbox

BEGIN_REQUEST, PARAMETERS, INPUT = 1, 4, 5
PAGE = """<?php session_start(); $_SESSION["seen"] = 1;
echo "user ", posix_getpwuid(posix_geteuid())["name"], ", temporary ", (int)is_resource(tmpfile());
if (isset($_GET["hostile"])) echo ", achieved ", json_encode([@file_put_contents(__FILE__, ""), @shell_exec("id")]);
"""


def setUpModule():
    sandbox.require_real_processor()
    namespaces.enter()
    namespaces.empty("/run", "/var/log")


def installed(pattern):
    for path in glob.glob(pattern):
        return Path(path)
    raise unittest.SkipTest(f"{pattern} is not installed; run scripts/install-packages test")


def fastcgi(path, **parameters):
    """Returns all that the server answers to one request, with the heads of its records."""
    pairs = b"".join(bytes([len(name), len(value)]) + (name + value).encode() for name, value in parameters.items())
    records = (BEGIN_REQUEST, struct.pack("!H6x", 1)), (PARAMETERS, pairs), (PARAMETERS, b""), (INPUT, b"")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(sandbox.TIMEOUT)
        connection.connect(path)
        connection.sendall(b"".join(struct.pack("!BBHH2x", 1, kind, 1, len(body)) + body for kind, body in records))
        return connection.makefile("rb").read()


class Services(unittest.TestCase):
    def setUp(self):
        """Stands in for systemd, to which both servers report that they are ready."""
        self.systemd = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.systemd.bind("/run/notify")
        os.chmod("/run/notify", 0o666)
        self.addCleanup(os.unlink, "/run/notify")
        self.options = {"cwd": "/", "env": {"PATH": os.defpath, "HOME": "/nonexistent", "NOTIFY_SOCKET": "/run/notify"}}
        self.errors = sandbox.temp_folder() / "errors"

    def start(self, *command):
        stream = self.enterContext(self.errors.open("w"))
        server = self.enterContext(sandbox.start(sandbox.lzbox(*command), stderr=stream, **self.options))
        self.systemd.setblocking(False)
        sandbox.wait_until(lambda: server.poll() is not None or self.is_ready(), "the server")
        self.assertIsNone(server.poll(), self.errors.read_text())
        return server

    def is_ready(self):
        try:
            return b"READY=1" in self.systemd.recv(4096)
        except BlockingIOError:
            return False

    def assert_no_denial(self):
        self.assertEqual([line for line in self.errors.read_text().splitlines() if "lzbox:" in line], [])

    def test_postgresql(self):
        programs, user = installed("/usr/lib/postgresql/*/bin/initdb").parent, pwd.getpwnam("postgres")
        namespaces.empty("/var/lib/postgresql")
        os.mkdir("/run/postgresql")
        for folder in "/var/lib/postgresql", "/run/postgresql":
            shutil.chown(folder, "postgres")
        self.options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        data = "/var/lib/postgresql/main"
        sandbox.run(
            [programs / "initdb", "--no-sync", data], stdout=subprocess.DEVNULL, **self.options
        ).check_returncode()

        def ask(*statements, host="/run/postgresql"):
            return sandbox.run(
                [programs / "psql", "-XAtqh", host, *(f"-c{each}" for each in statements)], **self.options
            )

        server = self.start("--profile", "postgresql", programs / "postgres", "-D", data)
        work = ["create database shop", "create table t as select generate_series(1, 9999)", "checkpoint"]
        parallel = [f"set {name} = 0" for name in ("parallel_setup_cost", "min_parallel_table_scan_size")]
        result = ask(*work, *parallel, "select count(*) from t", "select pg_reload_conf()")
        self.assertEqual((result.stdout, result.stderr), ("9999\nt\n", ""))
        self.assertEqual(ask("select 1", host="127.0.0.1").stdout, "1\n")
        self.assert_no_denial()
        self.assertNotEqual(ask("copy t from program 'echo 1'").returncode, 0)
        server.send_signal(signal.SIGINT)
        self.assertEqual(server.wait(sandbox.TIMEOUT), 0)

    def test_php_fpm(self):
        program = installed("/usr/sbin/php-fpm[0-9]*")
        namespaces.empty("/var/www", "/var/lib/php/sessions")
        os.mkdir("/run/php")
        Path("/var/www/index.php").write_text(PAGE)
        for path in "/run/php", "/var/lib/php/sessions", "/var/www/index.php":
            shutil.chown(path, "www-data")

        def get(query):
            path = str(installed("/run/php/*.sock"))
            return fastcgi(path, SCRIPT_FILENAME="/var/www/index.php", REQUEST_METHOD="GET", QUERY_STRING=query)

        server = self.start("--profile", "php-fpm", program, "--nodaemonize")
        self.assertIn(b"user www-data, temporary 1", get(""))
        self.assertEqual(len(os.listdir("/var/lib/php/sessions")), 1)
        server.send_signal(signal.SIGUSR2)
        sandbox.wait_until(lambda: server.poll() is not None or self.is_ready(), "the reload")
        self.assert_no_denial()
        self.assertIn(b"achieved [false,", get("hostile"))
        self.assertIn("denied exec", self.errors.read_text())
        server.send_signal(signal.SIGQUIT)
        self.assertEqual(server.wait(sandbox.TIMEOUT), 0)
