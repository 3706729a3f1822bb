"""The build's scan of the monitor, tried on tiny stand-ins."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

TOOL = Path(os.environ["LZBOX"]).parent / "tools" / "scan_monitor"

LIST = """\
# Blank lines and comments are allowed.

wrpkru open_keys
xrstor restore  # has a REX prefix
syscall call
"""

MONITOR = """
    .text
    .type before, @function
before:
    {before}
    .size before, . - before
guarded_start:
    nop
open_keys:
    wrpkru
restore:
    xrstor64 (%rdi)
call:
    syscall
inside:
    {inside}
guarded_end:
    nop
    .type after, @function
after:
    {after}
    ret
"""


class ScanMonitor(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def link(self, name, *sources, flags=()):
        paths = [self.folder / f"{name}{index}.s" for index in range(len(sources))]
        for path, source in zip(paths, sources):
            path.write_text(source + "\n")
        command = ["cc", "-shared", "-nostdlib", "-Wl,-z,noexecstack", *flags, *paths]
        subprocess.run([*command, "-o", self.folder / name], check=True)
        return name

    def monitor(self, *more, before="ret", inside="ret", after="nop", flags=()):
        source = MONITOR.format(before=before, inside=inside, after=after)
        return self.link("monitor", source, *more, flags=flags)

    def expect(self, files, *patterns, listed=LIST):
        """The scan prints one line for each pattern, and fails if there is any."""
        (self.folder / "list").write_text(listed)
        result = subprocess.run(
            [TOOL.resolve(), "list", *files], cwd=self.folder, capture_output=True, text=True
        )
        lines = result.stderr.splitlines()
        self.assertEqual(len(lines), len(patterns), result.stderr)
        for line, pattern in zip(lines, patterns):
            self.assertRegex(line, pattern)
        self.assertEqual(result.returncode, 1 if patterns else 0)

    def test_listed_instructions_pass(self):
        self.expect([self.monitor()])

    def test_each_unlisted_sequence_gets_a_line(self):
        self.expect(
            [self.monitor(after="mov $0xef010f, %eax; xrstor (%rax); wrgsbase %rax")],
            r"monitor: WRPKRU at 0x\w+ \(after\+0x1\) is not on the list",
            r"XRSTOR at .*after\+0x5\) is not on the list",
            r"WRGSBASE at .*after\+0x8\) is banned",
        )

    def test_only_rex_may_stand_between_symbol_and_sequence(self):
        listed = LIST + "wrpkru inside"
        self.expect([self.monitor(inside="rex; wrpkru")], listed=listed)
        self.expect(
            [self.monitor(inside="nop; wrpkru")],
            "WRPKRU .* not on the list",
            "list:6: there is no wrpkru at inside",
            listed=listed,
        )

    def test_the_kind_must_match(self):
        self.expect(
            [self.monitor()],
            "WRPKRU .* not on the list",
            "list:3: there is no xrstor at open_keys",
            listed=LIST.replace("wrpkru", "xrstor"),
        )

    def test_data_that_shares_an_executable_page_is_scanned(self):
        data = ".data; .byte 0x0f, 0x01, 0xef"
        self.expect([self.monitor(data)])
        packed = ["-Wl,-z,noseparate-code,-z,norelro"]
        self.expect([self.monitor(data, flags=packed)], "WRPKRU .* not on the list")

    def test_hidden_system_calls_count_inside_the_range(self):
        hidden = "mov $0x050f, %eax; mov $0x340f, %eax; mov $0x80cd, %eax"
        self.expect([self.monitor(after=hidden)])
        self.expect(
            [self.monitor(inside=hidden)],
            r"syscall at .*inside\+0x1\) is not on the list",
            "sysenter at",
            "int 0x80 at",
        )

    def test_a_system_call_that_ends_where_the_range_starts_counts(self):
        self.expect([self.monitor(before="mov $0x050f, %ax")], r"syscall at .*before\+0x2")

    def test_intended_system_calls_outside_the_range_fail(self):
        self.expect(
            [self.monitor(before="rex; syscall; ret", after="int $0x80")],
            r"syscall at .*before\+0x0\) is outside the guarded range",
            r"int 0x80 at .*after\+0x0\) is outside the guarded range",
        )

    def test_listing_does_not_excuse_a_call_outside_the_range(self):
        self.expect(
            [self.monitor(after="syscall")],
            "outside the guarded range",
            "list:6: there is no guarded syscall at after",
            listed=LIST + "syscall after",
        )

    def test_a_function_must_decode(self):
        self.expect([self.monitor(after=".byte 0x06")], r"after\+0x0\) cannot be decoded")

    def test_a_listed_name_must_be_defined_once(self):
        self.expect([self.monitor()], "no symbol is named gone", listed=LIST + "wrpkru gone")
        self.expect(
            [self.monitor("call: nop")],
            "more than one symbol is named call",
            "syscall .* not on the list",
        )

    def test_the_monitor_needs_its_symbols(self):
        self.expect([self.monitor(flags=["-s"])], "monitor: is stripped")
        self.expect([self.link("monitor", "start: ret")], "no symbol is named guarded_start")

    def test_other_files_may_hold_no_banned_sequence(self):
        good = self.link("good", "syscall", flags=["-s"])
        bad = self.link("bad", "open_keys: wrpkru", flags=["-s"])
        self.expect([self.monitor(), good])
        self.expect([self.monitor(), bad, good], r"bad: WRPKRU at 0x\w+ is banned")

    def test_bad_input_gets_one_line(self):
        monitor = self.monitor()
        for line in ("wrgsbase name", "wrpkru", "wrpkru two names"):
            self.expect([monitor], "list:6: expected", listed=LIST + line)
        self.expect([], "usage")
        self.expect(["missing"], "missing: No such file")
        self.expect(["list"], "list: is not an x86-64 program")
        os.truncate(self.folder / monitor, 0x1004)
        self.expect([monitor], "monitor: is truncated")
