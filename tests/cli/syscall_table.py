"""docs/syscalls.md is current, and says what the command does."""

import re
import unittest

import sandbox

PAGE = (sandbox.SOURCE / "docs/syscalls.md").read_text()


class Table(unittest.TestCase):
    def test_the_page_is_current(self):
        made = sandbox.run([sandbox.SOURCE / "scripts/syscall-table"]).stdout
        self.assertTrue(PAGE == made, "run scripts/syscall-table >docs/syscalls.md")

    def test_each_group_denies_its_calls_and_no_others(self):
        rows = re.findall(r"^\| \d+ \| `(\w+)` \| (\w+)[^|]* \| `(@\w+)`", PAGE, re.MULTILINE)
        self.assertGreater(len(rows), 300)
        for group in {row[2] for row in rows}:
            denied = [f"syscall {name}" for name, kind, its in rows if its == group or kind == "refused"]
            allowed = [f"syscall {name}" for name, kind, its in rows if its != group and kind != "refused"]
            profile = str({"syscalls": {"deny": group}, "capabilities": "all", "expect": {"allow": allowed, "deny": denied}})
            result = sandbox.run(sandbox.lzbox("--profile", "/dev/stdin", "--check"), input=profile)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
