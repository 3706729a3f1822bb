"""A domain that lzbox-cc builds has malloc, stdio, constructors and thread-local variables, confined or not."""

import json
import signal
import subprocess
import unittest

import plugins
import sandbox
import stress

stress.require_keys()
sandbox.require_private_frames()

SOURCE = sandbox.SOURCE / "tests/helpers/programs/sources/libc_domain.c"
COMMON = "fits=1\ntoo large=-12\nwrong=0\nnumber=42\nhidden=-6\n1 2 3 4 5 6\n"


class DomainLibc(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = plugins.with_libc(SOURCE).parent
        compiler = [sandbox.require_program("gcc"), "-DCALLER", f"-I{sandbox.SOURCE}/include"]
        subprocess.run([*compiler, "-o", "caller", SOURCE], cwd=cls.folder, check=True)
        (cls.folder / "number").write_text("42\n")

    def call(self, confined):
        domain = {"library": "libc_domain.so", "confined": confined, "heap": "32M", "files": {"read": "number"}}
        sandbox.write_profile(self.folder, json.dumps({"include": "base", "domains": {"lib": domain}}))
        return sandbox.run(sandbox.lzbox("--profile", "./profile.yaml", "./caller"), cwd=self.folder)

    def test_abort_ends_the_process(self):
        result = self.call(confined=False)
        self.assertEqual((result.returncode, result.stdout), (-signal.SIGKILL, COMMON), result.stderr)

    def test_confined_it_ends_the_call_and_a_reset_starts_libc_again(self):
        result = self.call(confined=True)
        expected = COMMON + "abort=-125\nreset=0\ncalls=1\n"
        self.assertEqual((result.returncode, result.stdout), (0, expected), result.stderr)
        self.assertRegex(result.stderr, "^lzbox: refused abort or exit in the domain lib .*\n$")
