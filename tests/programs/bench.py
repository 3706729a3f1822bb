"""bench/run works and reports in the documented shape. No time is judged here."""

import json
import os
import sys
import unittest
from pathlib import Path

import sandbox

BUILD = Path(os.environ["LZBOX_TEST_HELPERS"]).parents[1]


def bench(*options):
    """Returns the finished process, and the JSON if it wrote any."""
    report = sandbox.temp_folder() / "report.json"
    command = [sys.executable, sandbox.SOURCE / "bench/run", "--build", BUILD, "--lzbox", sandbox.binary()]
    command += ["--rounds", "1", "--quick", "--json", report, *([] if sandbox.KEYS else ["--no-mpk"])]
    result = sandbox.run([*command, *options], timeout=2 * sandbox.TIMEOUT)
    return result, json.loads(report.read_text()) if report.exists() else None


def table_rows(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line[:1] == "|"]


class Bench(unittest.TestCase):
    def expect_figures(self, result, report, workloads, contenders):
        self.assertEqual(result.returncode, 0, result.stderr)
        pairs = [[workload, contender] for workload in workloads for contender in contenders]
        self.assertEqual([[row["workload"], row["contender"]] for row in report["results"]], pairs)
        for row in report["results"]:
            self.assertIsInstance(row["ns"], float)
            self.assertEqual(set(row["against"]["native"]), {"ratio", "added_ns"})

        header, _, *rows = table_rows(result.stdout)
        self.assertEqual([row[:2] for row in rows], pairs)
        self.assertEqual({len(row) for row in rows}, {len(header)})

        self.assertIs(report["keys"], sandbox.KEYS)
        self.assertIn(f"Protection keys: {'on' if sandbox.KEYS else 'off'}", result.stdout)
        self.assertEqual(report["machine"]["kernel"], os.uname().release)

    def test_every_workload(self):
        sandbox.require_program("nginx")
        workloads = (
            "getpid read write mmap open signal fork-exec start-up nginx-0k nginx-4k nginx-64k".split()
        )
        contenders = ["native", "lzbox" if sandbox.KEYS else "lzbox-no-mpk"]
        self.expect_figures(*bench("--contenders", contenders[1]), workloads, contenders)

    def test_every_contender_and_a_peer(self):
        keyed = ["lzbox", "lzbox-intercept-all", "lzbox-rewrite-off"] if sandbox.KEYS else []
        contenders = ["native", "kernel-only", *keyed, "lzbox-no-mpk", "env"]
        self.expect_figures(*bench("--workloads", "open", "--peer", "env=env A='b c'"), ["open"], contenders)

    def test_a_broken_peer_is_reported_beside_the_rest(self):
        sandbox.require_program("nginx")
        result, report = bench(
            "--workloads", "getpid,nginx-0k", "--contenders", "native", "--peer", "bad=false"
        )
        self.assertEqual(result.returncode, 1, result.stderr)
        failed = [(row["contender"], "error" in row) for row in report["results"]]
        self.assertEqual(failed, [("native", False), ("bad", True)] * 2)

    def test_an_unknown_name_is_refused(self):
        result, report = bench("--workloads", "getpdi")
        self.assertEqual((result.returncode, report), (2, None))
        self.assertIn("getpdi", result.stderr)

    def test_the_kernel_only_sandbox_confines(self):
        folder = sandbox.temp_folder()
        (folder / "file").write_text("content")
        rules = [BUILD / "bench/bench-kernel-only", "--exec", "/usr"]
        self.assertEqual(
            sandbox.run([*rules, "--read", folder, "--", "cat", folder / "file"]).stdout, "content"
        )
        self.assertEqual(sandbox.run([*rules, "--", "cat", folder / "file"]).returncode, 1)
        status = sandbox.run([*rules, "--read", "/proc", "--", "cat", "/proc/self/status"]).stdout
        self.assertIn("Seccomp:\t2", status)
