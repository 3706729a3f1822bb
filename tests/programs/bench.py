"""bench/run works and reports in the documented shape. No time is judged here."""

import json
import os
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

import sandbox

BUILD = Path(os.environ["LZBOX_TEST_HELPERS"]).parents[1]
SUFFIX = "" if sandbox.KEYS else "-no-mpk"
LZBOX = "lzbox" + SUFFIX
OTHERS = ["bubblewrap", "firejail", "sandlock", "strace"]


def bench(*options, **how):
    """Returns the finished process, and the JSON if it wrote any."""
    report = sandbox.temp_folder() / "report.json"
    command = [sys.executable, sandbox.SOURCE / "bench/run", "--build", BUILD, "--lzbox", sandbox.binary()]
    command += ["--rounds", "1", "--quick", "--json", report, *([] if sandbox.KEYS else ["--no-mpk"])]
    result = sandbox.run([*command, *options], timeout=2 * sandbox.TIMEOUT, **how)
    return result, json.loads(report.read_text()) if report.exists() else None


def table_rows(text):
    """Each line of figures, as a mapping from its table's headings."""
    rows = []
    for block in text.split("\n\n"):
        if block.startswith("|"):
            header, _, *lines = (
                [cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()
            )
            rows += [dict(zip(header, line, strict=True)) for line in lines]
    return rows


def names(rows):
    return [(row["workload"], row["contender"]) for row in rows]


class Bench(unittest.TestCase):
    def expect_figures(self, result, report, workloads, contenders, unit="ns", baseline="native"):
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        pairs = [(workload, contender) for workload in workloads for contender in contenders]
        self.assertEqual(names(report["results"]), pairs)
        for row in report["results"]:
            self.assertGreater(row["value"], 0)
            self.assertEqual(row["unit"], unit)
            self.assertEqual(set(row["against"][baseline]), {"ratio", "added"})

        rows = table_rows(result.stdout)
        self.assertCountEqual(names(rows), pairs)
        for row in rows:
            self.assertLessEqual({unit, f"x {baseline}"}, set(row))

        self.assertIs(report["keys"], sandbox.KEYS)
        self.assertIn(f"Protection keys: {'on' if sandbox.KEYS else 'off'}", result.stdout)
        self.assertEqual(report["machine"]["kernel"], os.uname().release)

    def expect_workloads(self, workloads, **shape):
        outcome = bench("--workloads", workloads, "--contenders", LZBOX)
        self.expect_figures(*outcome, workloads.split(","), ["native", LZBOX], **shape)

    def test_calls(self):
        self.expect_workloads("getpid,read,write,mmap,open,close,signal,fork,fork-exec,start-up")

    def test_servers(self):
        sandbox.require_program("nginx")
        sandbox.require_program("redis-server")
        self.expect_workloads("nginx-4k,redis-lpop")

    def test_the_longer_workloads(self):
        sandbox.require_real_processor()
        for program in ("nginx", "lighttpd", "redis-server"):
            sandbox.require_program(program)
        self.expect_workloads("nginx-64k,nginx-2-workers,lighttpd,redis-get,redis-lpush")

    def test_a_leader_is_set_against_intercept_all(self):
        sandbox.require_program("nginx")
        sandbox.require_real_processor()
        if not sandbox.KEYS:
            self.skipTest("these contenders need keys")
        contenders = ["lzbox-intercept-all", "lzbox-follower"]
        outcome = bench("--workloads", "nginx-4k", "--contenders", ",".join(contenders))
        self.expect_figures(*outcome, ["nginx-4k"], ["native", *contenders], baseline=contenders[0])

    def test_every_target_has_a_figure(self):
        sandbox.require_real_processor()
        for program in ("nginx", "make", "gcc", "git"):
            sandbox.require_program(program)
        result, _ = bench("--targets")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        rows = {row["target"]: row for row in table_rows(result.stdout)}
        self.assertLessEqual({"nginx-no-landlock", "open-link", "rm", "gated-call", "open-deny-globs"}, set(rows))
        if "bubblewrap is left out: " in result.stdout:
            self.assertEqual(rows.pop("start-up")["ratio"], "not measured")
        for row in rows.values():
            self.assertIn(row["met"], ("yes", "NO"), row)

    def test_one_target_runs_only_what_it_needs(self):
        result, report = bench("--targets", "fork", "--peer", "other=env")
        self.assertEqual(names(report["results"]), [("fork", who) for who in ("kernel-only", LZBOX, "other")])
        (row,) = table_rows(result.stdout)
        ours, theirs = (each["against"]["kernel-only"]["ratio"] for each in report["results"][1:])
        self.assertEqual((row["ratio"], row["other"]), (f"{ours:.2f}", f"{theirs:.2f}"))
        self.assertEqual(row["met"], "yes" if float(row["ratio"]) <= float(row["at most"]) else "NO")

    def test_memory(self):
        self.expect_workloads("memory-alone,memory-process,memory-thread", unit="KiB")

    def test_scaling(self):
        sandbox.require_real_processor()
        parallel = ",open-parallel" if len(os.sched_getaffinity(0)) > 1 else ""
        workloads = f"open-threads,mmap-mappings,open-descriptors,open-rules{parallel}"
        self.expect_workloads(workloads, baseline="small")

    def test_plugins_and_the_trace(self):
        contenders = ["lzbox-plugin", "lzbox-plugin-vectors", "lzbox-plugin-other", "lzbox-trace"]
        outcome = bench("--workloads", "getpid,dd", "--contenders", ",".join(contenders))
        self.expect_figures(*outcome, ["getpid", "dd"], ["native", *(name + SUFFIX for name in contenders)])

    def test_every_contender_a_peer_and_the_chart(self):
        chart = sandbox.temp_folder() / "chart.svg"
        result, report = bench("--workloads", "open", "--peer", "a<b=env A='b c'", "--chart", chart)
        others = [name for name in OTHERS if f"{name} is left out: " not in result.stdout]
        variants = ["", "-no-landlock", "-intercept-all", "-seccomp", "-seccomp-intercept-all", "-rewrite-off"]
        ours = [f"lzbox{variant}{SUFFIX}" for variant in variants] + ["lzbox-no-mpk"] * sandbox.KEYS
        contenders = ["native", "kernel-only", *others, *ours, "a<b"]
        self.expect_figures(result, report, ["open"], contenders)

        words = {element.text for element in ElementTree.parse(chart).iter()}
        self.assertLessEqual({"open + close", LZBOX, "a<b"}, words)

    def test_a_missing_contender_is_left_out_with_the_reason(self):
        empty = {**os.environ, "PATH": str(sandbox.temp_folder())}
        result, report = bench("--workloads", "getpid", "--contenders", "bubblewrap", env=empty)
        self.expect_figures(result, report, ["getpid"], ["native"])
        self.assertIn("bubblewrap is left out: it is not installed", result.stdout)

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
