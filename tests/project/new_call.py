"""The row and the handler that CONTRIBUTING.md shows are all that a new mediated call needs."""

import re
import shutil
import textwrap
import unittest

import sandbox

GUIDE = (sandbox.SOURCE / "CONTRIBUTING.md").read_text()
CALLER = """
import ctypes
libc = ctypes.CDLL(None, use_errno=True)
print(libc.syscall(500, 0, b"owner", ctypes.create_string_buffer(64), ctypes.c_size_t(64)), ctypes.get_errno())
"""


class NewCall(unittest.TestCase):
    def succeed(self, *command):
        result = sandbox.run(command, timeout=500)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def test_it_is_mediated_traced_and_known_to_profiles(self):
        sandbox.require_real_processor()
        section = GUIDE.split("## Adding a system call")[1].split("\n## ")[0]
        row, handler = map(textwrap.dedent, re.findall(r"```c\n(.*?) *```", section, re.DOTALL))
        (line,) = re.findall(r"now shows `(.*?)`", section)
        tree = sandbox.temp_folder() / "tree"
        shutil.copytree(sandbox.SOURCE, tree, ignore=shutil.ignore_patterns("build", ".git", "tests", "bench"))
        table = tree / "abi/syscalls.def"
        table.write_text(table.read_text().replace("\nMEDIATED(", f"\n{row}MEDIATED(", 1))
        with open(tree / "monitor/calls/process.c", "a") as family:
            family.write(handler)
        self.succeed("cmake", "-S", tree, "-B", tree / "build", "-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=None")
        self.succeed("cmake", "--build", tree / "build", "--target", "lzbox", "--parallel", "2")

        lzbox = [tree / "build/lzbox", *sandbox.OPTIONS]
        caller = ["/usr/bin/python3", "-c", CALLER]
        result = self.succeed(*lzbox, "--profile", "unconfined", "--trace=getlabel", *caller)
        self.assertEqual(result.stdout, "9 0\n")
        self.assertIn(f" {line}\n", result.stderr)
        profile = sandbox.write_profile(tree, "include: unconfined\nsyscalls: {deny: getlabel}\n")
        self.assertEqual(self.succeed(*lzbox, "--profile", profile, *caller).stdout, "-1 1\n")
