"""--scan, --site-counts and `jit: false`."""

import os
import re
import unittest
from pathlib import Path

import sandbox

BEHAVIOUR = Path(os.environ["LZBOX_TEST_HELPERS"]).parent / "behaviour"
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
SEQUENCES = {"WRPKRU": rb"\x0f\x01\xef", "XRSTOR": rb"\x0f\xae[\x28-\x2f\x68-\x6f\xa8-\xaf]"}


class Scan(unittest.TestCase):
    def remedies(self, file):
        """Also checks that each offset holds what its line says."""
        result = sandbox.run([sandbox.binary(), "--scan", file])
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        rows = [line.split(": ") for line in result.stdout.splitlines()]
        for name, offset, kind, _ in rows:
            self.assertEqual(name, str(file))
            self.assertRegex(file.read_bytes()[int(offset.split()[1], 16) :][:3], SEQUENCES[kind])
        return [remedy for *_, remedy in rows]

    def test_each_remedy(self):
        self.assertEqual(
            self.remedies(BEHAVIOUR / "banned_in_file_no_pie"),
            ["move the instruction", *["thunk"] * 3, "move the instruction", "re-encode"]
            + ["run the page out of line"] * 2,
        )
        self.assertEqual(self.remedies(LIBRARIES / "libc.so.6"), ["trap"])
        self.assertEqual(self.remedies(LIBRARIES / "ld-linux-x86-64.so.2"), ["restore all but PKRU"] * 2)

    def test_a_bad_file_does_not_stop_the_others(self):
        result = sandbox.run([sandbox.binary(), "--scan", "/nowhere", __file__, "/", LIBRARIES / "libc.so.6"])
        self.assertEqual((result.returncode, len(result.stdout.splitlines())), (125, 1))
        self.assertEqual(
            result.stderr.splitlines(),
            ["lzbox: cannot scan /nowhere: No such file or directory"]
            + [f"lzbox: cannot scan {name}: not an x86-64 program or library" for name in (__file__, "/")],
        )


class SiteCounts(unittest.TestCase):
    def test_a_hot_site_stops_counting_once_it_is_rewritten(self):
        script = "import os\nfor _ in range(500): os.chdir('/')"
        for mode, expected in [("lazy", ("8", "rewritten")), ("off", ("500", "not rewritten"))]:
            command = sandbox.lzbox("--profile=unconfined", "--site-counts", "--rewrite", mode, "/usr/bin/python3")
            result = sandbox.run([*command, "-c", script])
            sites = re.findall(r"^lzbox: site 0x\w+ \(pid \d+\): (\d+) slow, (.*)$", result.stderr, re.M)
            self.assertIn(expected, sites)
            self.assertEqual(max(int(count) for count, _ in sites) >= 500, mode == "off")


class NoJit(unittest.TestCase):
    def test_only_the_code_of_files_runs(self):
        script = """
import mmap, os
memory = os.memfd_create("code")
os.ftruncate(memory, 4096)
for fd, protection in [(-1, 7), (-1, 5), (memory, 5), (os.open("/bin/true", 0), 7), (os.open("/bin/true", 0), 5)]:
    try:
        mmap.mmap(fd, 4096, mmap.MAP_PRIVATE, protection)
        print("mapped")
    except PermissionError:
        print("refused")
"""
        for jit, expected in [("true", ["mapped"] * 5), ("false", ["refused"] * 4 + ["mapped"])]:
            profile = sandbox.write_profile(sandbox.temp_folder(), f"include: unconfined\njit: {jit}\n")
            result = sandbox.run(sandbox.lzbox("--profile", profile, "/usr/bin/python3", "-c", script))
            self.assertEqual(result.stdout.split(), expected, result.stderr)
            self.assertEqual(result.stderr.count("the profile says `jit: false`"), int(jit == "false"))
