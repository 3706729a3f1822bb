"""The shipped profiles redis, dns and tls with real programs, in a network that has only loopback."""

import http.server
import os
import pwd
import shutil
import socketserver
import ssl
import struct
import threading
import unittest
from pathlib import Path

import namespaces
import sandbox

ENVIRONMENT = {"PATH": os.defpath, "HOME": "/nonexistent"}


def setUpModule():
    sandbox.require_real_processor()
    namespaces.enter()
    namespaces.empty("/run")


class NameServer(socketserver.BaseRequestHandler):
    """Every name has the one address 127.0.0.7."""

    def handle(self):
        query, channel = self.request
        question = query[12 : query.index(0, 12) + 5]
        answers = [struct.pack("!HHHIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 7)] if question[-3] == 1 else []
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(answers), 0, 0)
        channel.sendto(header + question + b"".join(answers), self.client_address)


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 4\r\n\r\npage")


class Includes(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()

    def serve(self, server):
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)

    def run_with(self, includes, *command):
        profile = sandbox.write_profile(self.folder, f"include: [{includes}]\n")
        return sandbox.run(sandbox.lzbox("--profile", profile, *command), as_user=True, env=ENVIRONMENT)

    def test_dns(self):
        files = {"resolv.conf": "nameserver 127.0.0.1", "hosts": "127.0.0.9 listed.test"}
        for name, text in {**files, "nsswitch.conf": "hosts: files dns"}.items():
            namespaces.replace(f"/etc/{name}", sandbox.write_profile(self.folder, text + "\n", name))
        self.serve(socketserver.UDPServer(("127.0.0.1", 53), NameServer))
        for name, address in ("listed.test", "127.0.0.9"), ("asked.test", "127.0.0.7"):
            with self.subTest(name):
                script = f"import socket; print(socket.getaddrinfo('{name}', 'https', type=1)[0][4])"
                result = self.run_with("base, dns", "python3", "-Ic", script)
                self.assertEqual((result.stdout, result.stderr), (f"('{address}', 443)\n", ""))
                self.assertIn("gaierror", self.run_with("base", "python3", "-Ic", script).stderr)

    def test_tls(self):
        key, bundle = self.folder / "key", Path("/etc/ssl/certs/ca-certificates.crt")
        namespaces.empty(bundle.parent)
        request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split()
        made = sandbox.run([sandbox.require_program("openssl"), *request, "-keyout", key, "-out", bundle])
        self.assertEqual(made.returncode, 0, made.stderr)
        bundle.chmod(0o644)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(bundle, key)
        server = socketserver.TCPServer(("127.0.0.1", 443), Page)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        self.serve(server)

        fetch = ["--connect", "tcp:127.0.0.1:443", sandbox.require_program("curl"), "-sS", "https://127.0.0.1/"]
        result = self.run_with("base, tls", *fetch)
        self.assertEqual((result.stdout, result.stderr), ("page", ""))
        self.assertIn(f"denied read {bundle}", self.run_with("base", *fetch).stderr)


class Redis(unittest.TestCase):
    def ask(self, *words):
        return sandbox.run([sandbox.require_program("redis-cli"), *words]).stdout.strip()

    def test_the_stock_configuration(self):
        server = sandbox.require_program("redis-server")
        folders = ["/var/lib/redis", "/var/log/redis", "/run/redis"]
        os.mkdir("/run/redis")
        namespaces.empty(*folders)
        for folder in folders:
            shutil.chown(folder, "redis")
        user = pwd.getpwnam("redis")
        audit = Path("/run/audit")
        audit.touch()
        shutil.chown(audit, "redis")

        command = sandbox.lzbox("--profile", "redis", "--audit", audit, server, "/etc/redis/redis.conf")
        options = dict(user=user.pw_uid, group=user.pw_gid, extra_groups=[], cwd="/", env=ENVIRONMENT)
        with sandbox.start([*command, "--daemonize", "no"], **options) as process:
            sandbox.wait_until(lambda: process.poll() is not None or self.ask("ping") == "PONG", "redis")
            self.assertEqual(self.ask("set", "key", "value"), "OK")
            self.ask("bgsave")
            sandbox.wait_until(Path("/var/lib/redis/dump.rdb").exists, "the snapshot")
            self.ask("shutdown")
            self.assertEqual(process.wait(sandbox.TIMEOUT), 0)
        self.assertEqual(audit.read_text(), "")
