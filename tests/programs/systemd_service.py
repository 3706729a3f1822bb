"""What systemd does for a service works under the `systemd` include, with --audit on. The test plays systemd."""

import os
import socket
import struct
import subprocess
import unittest

import sandbox

ACTIVATED = """
import os, socket
assert (os.environ["LISTEN_PID"], os.environ["LISTEN_FDS"]) == (str(os.getpid()), "1")
socket.socket(fileno=3).accept()[0].send(b"served")
"""


class Service(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()
        self.audit = self.folder / "audit"

    def test_redis_signals_readiness_from_the_started_pid(self):
        for name in f"{self.folder}/notify", f"@{self.folder}":
            with self.subTest(name), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.bind(name.replace("@", "\0"))
                manager.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
                manager.settimeout(sandbox.TIMEOUT)
                port = sandbox.free_port()
                options = ["--profile", "redis", "--set", f"DATA={self.folder}", "--set", f"PORT={port}"]
                server = [sandbox.require_program("redis-server"), "--supervised", "systemd", "--port", port]
                command = sandbox.lzbox(*options, "--audit", self.audit, *server, "--bind", "127.0.0.1")
                environment = {"NOTIFY_SOCKET": name}
                with sandbox.start(command, cwd=self.folder, env=environment, stdout=subprocess.DEVNULL) as process:
                    message = b""
                    while b"READY=1" not in message:
                        message, ((_, _, credentials),), _, _ = manager.recvmsg(4096, 64)
                    self.assertEqual(struct.unpack("3i", credentials)[0], process.pid)
                self.assertEqual(self.audit.read_text(), "")

    def test_an_activated_socket_needs_no_rule(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        with socket.create_connection(listener.getsockname()) as client:
            activate = f'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&{listener.fileno()}'
            options = ["--profile", "base", "--profile", "systemd", "--audit", self.audit]
            service = sandbox.lzbox(*options, "/usr/bin/python3", "-I", "-c", ACTIVATED)
            command = ["bash", "-c", activate, "bash", *service]
            result = sandbox.run(command, pass_fds=[listener.fileno()], env={"PATH": os.defpath})
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertEqual(client.recv(9), b"served")
