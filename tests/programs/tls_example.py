"""examples/tls: nginx serves TLS with a key that nothing in nginx can read."""

import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

import examples
import sandbox


class TlsExample(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.nginx, cls.curl = sandbox.require_program("nginx"), sandbox.require_program("curl")
        cls.folder = examples.built("tls", "openssl/engine.h", "libssl-dev")
        sweeper = sandbox.SOURCE / "tests/helpers/programs/sources/sweeper.c"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", cls.folder / "sweeper.so", sweeper], check=True)
        text = subprocess.check_output(["openssl", "pkey", "-text", "-noout", "-in", cls.folder / "key.pem"], text=True)
        scalar = bytes.fromhex(re.sub(r"[\s:]", "", re.search(r"priv:(.*)pub:", text, re.S)[1]))[-32:]
        # The key's file, and each half of the number in both orders of bytes.
        cls.pieces = [(cls.folder / "key.pem").read_bytes().split(b"\n")[2][:20]]
        cls.pieces += [half[::step] for half in (scalar[:16], scalar[16:]) for step in (1, -1)]
        sandbox.give_to_user(cls.folder)

    def found_in_sweeps(self, in_domain):
        """Has curl verify the server, and returns for the master and the worker how many pieces a sweep finds."""
        port = sandbox.free_port()
        text = (self.folder / "nginx.conf").read_text().replace("8443", str(port))
        (self.folder / "test.conf").write_text(text if in_domain else text.replace("engine:lzbox:tls", "key.pem"))
        boxed = ["--profile", "./profile.yaml", "--set", f"PORT={port}", "--read", "/proc/self/maps", "--env"]
        starter = sandbox.lzbox(*boxed) if in_domain else ["env"]
        command = [*starter, "LD_PRELOAD=./sweeper.so", self.nginx, "-p", ".", "-c", "test.conf"]
        address = f"https://127.0.0.1:{port}"
        fetch = [self.curl, "-sS", "--noproxy", "*", "--cacert", self.folder / "certificate.pem", address]
        with sandbox.start(command, cwd=self.folder, as_user=True) as server:
            sandbox.wait_until(lambda: server.poll() is not None or sandbox.run(fetch).returncode != 7, "nginx")
            for version in (["--tlsv1.3"], ["--tls-max", "1.2"]):
                result = sandbox.run([*fetch, *version])
                self.assertEqual(result.stdout, "signed in a domain\n", result.stderr)
            master = (self.folder / "run/nginx.pid").read_text().strip()
            found = []
            for pid in (master, *Path(f"/proc/{master}/task/{master}/children").read_text().split()):
                if b"nginx" not in Path(f"/proc/{pid}/cmdline").read_bytes()[:5]:
                    continue
                os.kill(int(pid), signal.SIGURG)
                sweep = self.folder / f"run/sweep.{pid}"
                sandbox.wait_until(sweep.exists, "a sweep")
                memory = sweep.read_bytes()
                self.assertTrue(b"signed in a domain" in memory and b"lzbox-example" in memory)
                found.append(sum(piece in memory for piece in self.pieces))
            return found

    def test_without_the_domain_a_sweep_finds_the_key(self):
        self.assertEqual([count >= 3 for count in self.found_in_sweeps(in_domain=False)], [True, True])

    def test_with_the_domain_it_does_not(self):
        self.assertEqual(self.found_in_sweeps(in_domain=True), [0, 0])
