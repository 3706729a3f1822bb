"""examples/signer: the server's bugs give the key away, unless a domain holds it."""

import contextlib
import ctypes
import hashlib
import os
import re
import shutil
import socket
import subprocess
import unittest

import sandbox

if not sandbox.KEYS:
    raise unittest.SkipTest("domains need protection keys")
if not os.path.exists("/usr/include/sodium.h"):
    raise unittest.SkipTest("libsodium-dev is not installed; run scripts/install-packages test")

OVER_READ = b"echo 1080 x"


def verifies(key, message, signature):
    verify = ctypes.CDLL("libsodium.so").crypto_sign_ed25519_verify_detached
    return (len(key), len(signature)) == (32, 64) and verify(signature, message, ctypes.c_uint64(len(message)), key) == 0


class Signer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = sandbox.temp_folder()
        source = sandbox.SOURCE / "examples/signer"
        for path in [source / "Makefile", source / "profile.yaml", *source.glob("*.[ch]")]:
            shutil.copy(path, cls.folder)
        make = [sandbox.require_program("make"), "-s", f"INCLUDE={sandbox.SOURCE}/include"]
        subprocess.run([*make, "CFLAGS=-O2 -Wall -Wextra -Werror"], cwd=cls.folder, check=True)
        cls.seed = (cls.folder / "seed.bin").read_bytes()

    @contextlib.contextmanager
    def server(self, in_domain):
        port = sandbox.free_port()
        boxed = sandbox.lzbox("--quiet", "--profile", "./profile.yaml", "--set", f"PORT={port}", "./server")
        command = [*(boxed if in_domain else ["./server-plain"]), port, "seed.bin"]

        def ask(line):
            with socket.create_connection(("127.0.0.1", port), sandbox.TIMEOUT) as connection:
                connection.sendall(line + b"\n")
                return connection.makefile("rb").read()

        with sandbox.start(command, cwd=self.folder, stdout=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.readline(), b"listening\n")
            key, signature = ask(b"key"), ask(b"sign hello")
            self.assertTrue(verifies(key, b"hello", signature))
            self.assertFalse(verifies(key, b"hullo", signature))
            yield ask

    def test_without_the_domain_the_key_leaks(self):
        with self.server(in_domain=False) as ask:
            for request in (OVER_READ, b"sweep", b"seed"):
                self.assertTrue(self.seed in ask(request), request)

    def test_with_the_domain_it_does_not(self):
        expanded = hashlib.sha512(self.seed).digest()  # the scalar, whose ends are clamped, and the nonce's key
        pieces = [self.seed[:16], self.seed[16:], expanded[1:16], expanded[16:31], expanded[32:48], expanded[48:]]
        with self.server(in_domain=True) as ask:
            beyond, memory = ask(OVER_READ), ask(b"sweep")
            self.assertEqual(len(beyond), 1080)
            self.assertTrue(b"usage: server" in memory and b"PATH=" in memory)
            self.assertFalse([piece for piece in pieces if piece in beyond + memory])
            self.assertEqual(ask(b"seed"), b"")

    def test_it_has_two_entry_points(self):
        symbols = subprocess.check_output([sandbox.require_program("nm"), "-D", self.folder / "signer.so"], text=True)
        self.assertEqual(re.findall(r" [TW] (\w+)", symbols), ["signer_public_key", "signer_sign"])
