"""A profile learned from a real program is short, runs the same work with no denial, and keeps secrets."""

import socket
import subprocess
import unittest

import nginx_site
import sandbox

SCRIPT = """
import json, pathlib, socket, subprocess, tempfile
total = sum(json.loads(path.read_text()) for path in pathlib.Path("data").iterdir())
with tempfile.TemporaryDirectory() as scratch, tempfile.NamedTemporaryFile("w") as note:
    pathlib.Path(scratch, "total").write_text(str(total))
    copied = subprocess.check_output(["cat", scratch + "/total"])
with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
    client.sendall(copied)
    pathlib.Path("result").write_bytes(server.accept()[0].recv(9))
"""


class Learned(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()
        self.profile = self.folder / "learned.yaml"
        sandbox.give_to_user(self.folder)

    def learn_and_replay(self, work):
        """`work` takes the words to put before its command, and returns what was written to stderr."""
        work(sandbox.lzbox("--learn", self.profile))
        text = self.profile.read_text()
        self.assertLess(len(text.splitlines()), 40, text)
        self.assertIn("include: [base]\n", text)
        self.assertNotIn("/usr/lib/", text)
        audit = self.folder / "audit"
        self.assertNotIn("lzbox:", work(sandbox.lzbox("--profile", self.profile, "--audit", audit)), text)
        self.assertEqual(audit.read_text(), "", text)
        for secret in "/etc/shadow", sandbox.ordinary_user().pw_dir + "/.ssh/id_ed25519", "/root/.ssh":
            result = sandbox.run(sandbox.lzbox("--profile", self.profile, "--explain", "read", secret))
            self.assertEqual(result.returncode, 1, result.stdout + result.stderr)

    def test_nginx(self):
        site = nginx_site.Site()

        def work(prefix):
            with site.serve(prefix, workers=1) as server:
                self.assertEqual(nginx_site.get(site.port), (200, nginx_site.PAGE))
                self.assertEqual(nginx_site.get(site.port, "/none").status, 404)
            return server.stderr()

        self.learn_and_replay(work)

    def test_redis(self):
        port = sandbox.free_port()
        data = sandbox.temp_folder()
        sandbox.give_to_user(data)
        command = [sandbox.require_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--dir", data]

        def work(prefix):
            pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            with sandbox.start([*prefix, *command], as_user=True, **pipes) as server:
                self.assertTrue(any("Ready to" in line for line in server.stdout))
                with socket.create_connection(("127.0.0.1", port)) as client:
                    client.sendall(b"SET key value\r\nBGSAVE\r\n")
                    self.assertTrue(any("terminated with success" in line for line in server.stdout))
                server.terminate()
                stderr = server.communicate()[1]
            self.assertEqual(server.returncode, 0, stderr)
            return stderr

        self.learn_and_replay(work)

    def test_python(self):
        project = sandbox.temp_folder()
        (project / "data").mkdir()
        for number in range(50):
            (project / f"data/{number}.json").write_text(str(number))
        (project / "job.py").write_text(SCRIPT)
        sandbox.give_to_user(project)

        def work(prefix):
            (project / "result").unlink(missing_ok=True)
            result = sandbox.run([*prefix, "/usr/bin/python3", "job.py"], as_user=True, cwd=project)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertEqual((project / "result").read_text(), "1225")
            return result.stderr

        self.learn_and_replay(work)
