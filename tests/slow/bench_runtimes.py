"""The benchmark's node and Java workloads each give a figure. No time is judged here."""

import json
import os
import unittest
from pathlib import Path

import sandbox

WORKLOADS = ["node-warm", "node-start", "java-warm", "java-start", "javac-cold"]


class Runtimes(unittest.TestCase):
    def test_each_gives_a_figure(self):
        report = sandbox.temp_folder() / "report.json"
        contenders = ["native", "kernel-only", "lzbox" if sandbox.KEYS else "lzbox-no-mpk"]
        command = [sandbox.SOURCE / "bench/run", "--build", Path(os.environ["LZBOX"]).parent]
        command += ["--json", report]
        command += ["--rounds", 1, "--workloads", ",".join(WORKLOADS), "--contenders", ",".join(contenders)]
        result = sandbox.run(command, timeout=5 * sandbox.TIMEOUT)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        measured = [(row["workload"], row["contender"]) for row in json.loads(report.read_text())["results"]]
        self.assertEqual(measured, [(workload, who) for workload in WORKLOADS for who in contenders])
