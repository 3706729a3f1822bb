"""Read from outside, no executable page holds WRPKRU, XRSTOR or WRGSBASE, but for those in gate/checked.list.

The search shares nothing with the scanner.
"""

import re
import shutil
import subprocess
import time
import unittest
from pathlib import Path

import firing
import monitor_code
import sandbox
import stress

PREFIX = rb"[\x26\x2e\x36\x3e\x40-\x4f\x64-\x67\xf0\xf2\xf3]"
BANNED = {
    "wrpkru": re.compile(rb"(\x0f\x01\xef)"),
    "xrstor": re.compile(rb"(\x0f\xae[\x28-\x2f\x68-\x6f\xa8-\xaf])"),
    "wrgsbase": re.compile(rb"\xf3" + PREFIX + rb"{0,11}(\x0f\xae[\xd8-\xdf])"),
}


def executable_mappings(pid):
    """(start, end, name) of each. The vsyscall page cannot be read, and the kernel only emulates it."""
    for words in map(str.split, Path(f"/proc/{pid}/maps").read_text().splitlines()):
        if "x" in words[1] and words[-1] != "[vsyscall]":
            yield *(int(number, 16) for number in words[0].split("-")), " ".join(words[5:])


def search(pid, mappings):
    """{address of the opcode: kind}, with neighbouring mappings joined."""
    runs = []
    for start, end, _ in mappings:
        if runs and runs[-1][1] == start:
            start = runs.pop()[0]
        runs.append((start, end))
    found = {}
    with open(f"/proc/{pid}/mem", "rb") as memory:
        for start, end in runs:
            memory.seek(start)
            code = memory.read(end - start)
            assert len(code) == end - start
            for kind, pattern in BANNED.items():
                found |= {start + match.start(1): kind for match in pattern.finditer(code)}
    return found


def checked(mappings):
    (base,) = [
        start for start, end, name in mappings if "memfd:lzbox" in name and end - start == monitor_code.MAPPED_SIZE
    ]
    lines = re.findall(r"^(wrpkru|xrstor) (\w+)$", (sandbox.SOURCE / "gate/checked.list").read_text(), re.M)
    # The label of an XRSTOR stands at its REX prefix. --no-mpk blanks each WRPKRU.
    return {
        base + monitor_code.OFFSETS[label] + (kind == "xrstor"): kind
        for kind, label in lines
        if sandbox.KEYS or kind == "xrstor"
    }


class ExecutablePages(unittest.TestCase):
    def inspect(self, command, as_user=False):
        with sandbox.start(command, as_user=as_user, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                           stderr=subprocess.DEVNULL, text=True) as process:
            words = process.stdout.readline().split()
            self.assertIn("ready", words)
            mappings = list(executable_mappings(process.pid))
            return words, mappings, search(process.pid, mappings)

    def expect_clean(self, *command):
        profile = stress.profile(sandbox.temp_folder())
        for setting in stress.SETTINGS:
            with self.subTest(setting):
                words, mappings, found = self.inspect(setting.command(profile, *command), setting.as_user)
                self.assertEqual(found, checked(mappings))
                self.assertEqual("rewritten" in words, setting.rewrite == "lazy")

    def found_natively(self, *command):
        """(kind, the file's name, whether it crosses into the next page) of each."""
        _, mappings, found = self.inspect(command)
        return {
            (kind, Path(name).name, address % monitor_code.PAGE > monitor_code.PAGE - 3)
            for address, kind in found.items()
            for start, end, name in mappings
            if start <= address < end
        }

    def test_dynamic_program(self):
        self.expect_clean(sandbox.helper("busy_dynamic"))
        wanted = {("wrpkru", "libc.so.6", False), ("xrstor", "ld-linux-x86-64.so.2", False)}
        wanted |= {(kind, "", True) for kind in BANNED}
        self.assertLessEqual(wanted, self.found_natively(sandbox.helper("busy_dynamic")))
        firing.shown("executable_pages/dynamic program")

    def test_static_program(self):
        self.expect_clean(sandbox.helper("busy_static"))
        self.assertIn(("xrstor", "busy_static", False), self.found_natively(sandbox.helper("busy_static")))
        firing.shown("executable_pages/static program")


class ScannedBefore(unittest.TestCase):
    """The second process that runs a file relies on what the first has found in it."""

    def expect_clean_again(self, meanwhile):
        program = Path(shutil.copy(sandbox.helper("remedied"), sandbox.temp_folder()))
        original = program.read_bytes()
        profile = stress.profile(sandbox.temp_folder(), exec=[program])
        twice = ["sh", "-c", '"$0" </dev/null && echo ended && read -r _ && exec "$0"', program]
        for setting in stress.SETTINGS:
            program.write_bytes(original)
            time.sleep(0.1)  # a file counts as unchanged only if it is older than the sandbox
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            with self.subTest(setting), sandbox.start(
                setting.command(profile, *twice), as_user=setting.as_user, **pipes
            ) as process:
                self.assertEqual(process.stdout.readline(), b"ready\n")
                self.assertEqual(process.stdout.readline(), b"ended\n")
                meanwhile(program)
                process.stdin.write(b"\n")
                self.assertEqual(process.stdout.readline(), b"ready\n")
                mappings = list(executable_mappings(process.pid))
                self.assertEqual(search(process.pid, mappings), checked(mappings))

    @firing.without("monitor/code/code.c", "cached.pages, cached.page_count", "cached.pages, 1")
    def test_each_remedy_is_applied_again(self):
        self.expect_clean_again(lambda program: None)

    @firing.without("monitor/code/code.c", "changed = status->st_ctim;", "changed = {0};")
    @firing.without("monitor/code/immutable.c", "!is_older_than_sandbox(&status->st_ctim)", "false")
    def test_a_file_that_is_rewritten_from_outside(self):
        self.expect_clean_again(lambda file: file.write_bytes(file.read_bytes().replace(b"room for", b"\x0f\x01\xefm for")))
