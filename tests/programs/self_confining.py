"""Debian's sshd and haproxy, as root, keep their own chroot and seccomp filter under a real profile."""

import http.client
import json
import os
import pwd
import re
import socket
import subprocess
import unittest
from pathlib import Path

import namespaces
import sandbox
import servers

ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin"}


def setUpModule():
    sandbox.require_real_processor()
    namespaces.enter()
    resolver = sandbox.write_profile(sandbox.temp_folder(), "nameserver 127.0.0.1\n", "resolv.conf")
    namespaces.empty("/run", "/var/log")
    if os.path.exists("/etc/resolv.conf"):
        namespaces.replace("/etc/resolv.conf", resolver)


def confined(folder, profile):
    path = sandbox.write_profile(folder, json.dumps({"version": 1, "include": ["base"], **profile}))
    return sandbox.lzbox("--profile", path, "--audit", folder / "audit", "--")


def denials(folder):
    records = map(json.loads, (folder / "audit").read_text().splitlines())
    return sorted({record.get("path") or record.get("address") or record["what"] for record in records})


def status_field(pid, name):
    return int(re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)[1])


def descendants(pid):
    children = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
    return [found for child in children for found in (child, *descendants(child))]


class Sshd(unittest.TestCase):
    def setUp(self):
        self.folder = folder = sandbox.temp_folder()
        self.sshd = sandbox.require_program("sshd")
        os.makedirs("/run/sshd", exist_ok=True)
        for key in "host", "client":
            command = [sandbox.require_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
            self.assertEqual(sandbox.run(command).returncode, 0)
        (folder / "home").mkdir()
        os.chown(folder / "home", 4242, 4242)
        accounts = {
            "passwd": f"{Path('/etc/passwd').read_text()}guest:x:4242:4242::{folder}/home:/bin/sh\n",
            "shadow": "guest:*:1::::::\n",
        }
        for name, text in accounts.items():
            (folder / name).write_text(text)
            namespaces.replace(f"/etc/{name}", folder / name)
        (folder / "known_hosts").write_text(f"127.0.0.1 {(folder / 'host.pub').read_text()}")

    def command(self):
        folder = self.folder
        profile = {
            "files": {
                "read": ["/etc", "/proc", str(folder)],
                "write": [
                    "/dev/ptmx",
                    "/dev/pts",
                    "/run",
                    "/var/log",
                    "/proc/self/loginuid",
                    "/proc/self/oom_score_adj",
                ],
                "exec": ["/usr/bin", "/usr/sbin", "/etc/update-motd.d"],
            },
            "network": {
                "bind": ["tcp:127.0.0.1:22", "family:netlink"],
                "connect": ["unix:/dev/log", "udp:127.0.0.1:*"],
            },
            "capabilities": "setuid setgid sys_chroot chown fowner dac_override kill net_bind_service".split()
            + ["audit_write", "audit_control"],
        }
        # Under /tmp the keys would fail the check of their folders' modes.
        settings = ["ListenAddress=127.0.0.1", f"AuthorizedKeysFile={folder}/client.pub", "StrictModes=no"]
        options = [word for setting in settings for word in ("-o", setting)]
        return [*confined(folder, profile), self.sshd, "-D", "-e", "-h", folder / "host", *options]

    def login(self, *words):
        options = ["-F", "none", "-i", "client", "-o", "UserKnownHostsFile=known_hosts", "-o", "BatchMode=yes"]
        return sandbox.run([sandbox.require_program("ssh"), *options, "guest@127.0.0.1", *words], cwd=self.folder)

    def test_a_login_with_privilege_separation(self):
        log = self.folder / "log"
        with log.open("w") as stream, sandbox.start(self.command(), stderr=stream, env=ENVIRONMENT) as server:
            sandbox.wait_until(lambda: server.poll() is not None or "listening" in log.read_text(), "sshd")
            self.assertIsNone(server.poll(), log.read_text())

            with socket.create_connection((servers.HOST, 22)) as stranger:
                stranger.sendall(b"SSH-2.0-stranger\r\n")
                with stranger.makefile("rb") as answers:
                    answers.readline()
                    self.assertTrue(answers.read(1), log.read_text())  # the confined child starts the key exchange
                child = descendants(server.pid)[-1]
                self.assertEqual(status_field(child, "Uid"), pwd.getpwnam("sshd").pw_uid)
                self.assertEqual(
                    status_field(child, "Seccomp_filters"), status_field(server.pid, "Seccomp_filters") + 1
                )

            result = self.login("id -u")
            self.assertEqual((result.returncode, result.stdout), (0, "4242\n"), result.stderr + log.read_text())
            result = self.login("-tt", "tty")
            self.assertRegex(result.stdout, r"^/dev/pts/\d+\n$", result.stderr + log.read_text())
            self.assertEqual(denials(self.folder), [], log.read_text())
            self.assertIn("Permission denied", self.login("echo >file").stderr)
            server.terminate()
            self.assertEqual(server.wait(sandbox.TIMEOUT), 0)


class Haproxy(unittest.TestCase):
    # The answer of one proxy passes through another, and each request is logged from inside the new root.
    PROXIES = """
frontend front
    bind 127.0.0.1:80
    default_backend back
backend back
    server origin 127.0.0.1:81
frontend origin
    bind 127.0.0.1:81
    http-request return status 200 content-type text/plain string proxied
"""
    PROFILE = {
        "files": {
            "read": ["/etc/haproxy", "/etc/ssl", "/etc/resolv.conf", "/sys/devices/system/node"],
            "write": ["/run/haproxy"],
        },
        "network": {
            "bind": ["tcp:127.0.0.1:80-81", "unix:/run/haproxy"],
            "connect": ["tcp:127.0.0.1:81", "udp:127.0.0.1:53", "unix:/var/lib/haproxy/dev/log", "unix:/run/haproxy"],
        },
        "capabilities": ["setuid", "setgid", "sys_chroot", "net_bind_service", "kill"],
    }

    def test_the_stock_configuration(self):
        haproxy = sandbox.require_program("haproxy")
        stock = Path("/etc/haproxy/haproxy.cfg")
        self.assertIn("chroot /var/lib/haproxy", stock.read_text())
        folder = sandbox.temp_folder()
        namespaces.empty("/var/lib/haproxy")
        for path in "/var/lib/haproxy/dev", "/run/haproxy":
            os.mkdir(path)
        Path("/run/haproxy/proxies.cfg").write_text(self.PROXIES)
        syslog = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        syslog.bind("/var/lib/haproxy/dev/log")
        syslog.settimeout(sandbox.TIMEOUT)
        os.chmod("/var/lib/haproxy/dev/log", 0o666)

        # -W is how Debian's service starts it, and -db keeps it in the foreground.
        command = [*confined(folder, self.PROFILE), haproxy, "-W", "-db", "-f", stock, "-f", "/run/haproxy/proxies.cfg"]
        log = folder / "log"
        with (
            log.open("w") as stream,
            sandbox.start(command, stdout=stream, stderr=subprocess.STDOUT, env=ENVIRONMENT) as master,
        ):
            sandbox.wait_until(lambda: master.poll() is not None or "Loading success" in log.read_text(), "haproxy")
            self.assertIsNone(master.poll(), log.read_text())
            connection = http.client.HTTPConnection(servers.HOST, timeout=sandbox.TIMEOUT)
            connection.request("GET", "/marked")
            self.assertEqual(connection.getresponse().read(), b"proxied")
            connection.close()
            while b"GET /marked" not in syslog.recv(4096):
                continue
            (worker,) = descendants(master.pid)
            self.assertEqual(status_field(worker, "Uid"), pwd.getpwnam("haproxy").pw_uid)
            with socket.socket(socket.AF_UNIX) as admin:
                admin.connect("/run/haproxy/admin.sock")
                admin.sendall(b"show info\n")
                self.assertIn(b"Name: HAProxy", admin.recv(4096))
        self.assertEqual(denials(folder), [], log.read_text())
