"""redis-server on loopback: threads, jemalloc, a forked snapshot and a clean shutdown."""

import signal
import socket
import unittest

import sandbox
import unconfined


class Client:
    def __init__(self, port):
        self._socket = socket.create_connection(("127.0.0.1", port), sandbox.TIMEOUT)
        self._replies = self._socket.makefile("rb")

    def close(self):
        self._replies.close()
        self._socket.close()

    def ask(self, command):
        self._socket.sendall(command.encode() + b"\r\n")
        line = self._replies.readline()
        if line.startswith(b"$") and int(line[1:]) >= 0:
            line = self._replies.read(int(line[1:]) + 2)
        return line.decode().strip()


class Redis(unittest.TestCase):
    def serve(self, prefix, folder, conversation):
        """Returns what `conversation` returns, and the server's exit status after SIGTERM."""
        port = sandbox.free_port()
        log = folder / "log"
        log.write_text("")
        sandbox.give_to_user(folder)
        command = [sandbox.require_program("redis-server"), "--bind", "127.0.0.1", "--port", port]
        command += ["--dir", folder, "--logfile", log, "--save", ""]
        with sandbox.start([*prefix, *command], as_user=True) as server:
            sandbox.wait_until(lambda: "Ready to" in log.read_text() or server.poll() is not None, "redis")
            self.assertIsNone(server.poll(), log.read_text())
            client = Client(port)
            self.addCleanup(client.close)
            replies = conversation(client)
            server.send_signal(signal.SIGTERM)
            return replies, server.wait(sandbox.TIMEOUT)

    def fill_and_save(self, client):
        replies = [client.ask("INCR counter") for _ in range(200)][-1:]
        for command in ("SET key value", "LPUSH key x", "EVAL 'return 6*7' 0", "BGSAVE"):
            replies.append(client.ask(command))
        sandbox.wait_until(lambda: "rdb_bgsave_in_progress:0" in client.ask("INFO persistence"), "the snapshot")
        return replies

    def life(self, prefix):
        folder = sandbox.temp_folder()
        first = self.serve(prefix, folder, self.fill_and_save)
        second = self.serve(prefix, folder, lambda client: [client.ask("GET counter"), client.ask("GET key")])
        return first, second

    def test_serves_saves_and_reloads(self):
        native = self.life([])
        self.assertEqual(native[1], (["200", "value"], 0))
        self.assertEqual(self.life(unconfined.prefix()), native)
