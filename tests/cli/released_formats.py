"""The samples in tests/samples, stored as their formats were released, keep their meaning. Never edit a sample."""

import json
import os
import re
import shutil
import signal

import plugins
import probe
import sandbox

SAMPLES = sandbox.SOURCE / "tests/samples"
# The manual lets these differ from run to run, or change their words. They must only keep their types.
FREE_FIELDS = {"time", "pid", "reason", "what"}


class Profile1(probe.Case):
    def setUp(self):
        super().setUp()
        self.make("site/page", "site/a.key", "logs/old", "sample.conf", "odd/*", "index/a", "home/notes/a")
        shutil.copy(SAMPLES / "profile-1.yaml", self.folder)

    def lzbox(self, *arguments, **options):
        environment = {"HOME": str(self.folder / "home"), "APP_A": "kept", "OTHER": "dropped"}
        command = sandbox.lzbox("--profile", "profile-1.yaml", *arguments)
        return sandbox.run(command, cwd=self.folder, env=environment, **options)

    def test_its_expectations_hold(self):
        result = self.lzbox("--check")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_a_program_meets_each_key(self):
        capabilities = "read('/proc/self/status').split('CapEff:')[1].split()[0]"
        self.assert_outcomes(
            {
                "read('site/page')": "site/page",
                "read('site/a.key')": "EACCES",
                "read('odd/*')": "odd/*",
                "write('site/page')": "EACCES",
                "write('logs/new')": None,
                "os.listdir('index')": ["a"],
                "os.stat('index/a')": "EACCES",
                "read('/etc/sample.conf')": "sample.conf",
                "[os.getenv(name) for name in ('APP_A', 'OTHER', 'TZ', 'PRICE')]": ["kept", None, "UTC", "${5}"],
                f"int({capabilities}, 16)": 1 << 0 | 1 << 7 if sandbox.IS_ROOT else 0,
                "ctypes.CDLL(None).mmap(None, 4096, 7, 0x22, -1, 0)": -1,
                f"os.kill({os.getpid()}, 0)": "EPERM",
                "os.sched_yield()": "EPERM",
                "resource.getrlimit(resource.RLIMIT_NOFILE)": [200, 200],
                "resource.getrlimit(resource.RLIMIT_AS)": [64 << 30, 64 << 30],
                "resource.getrlimit(resource.RLIMIT_NPROC)": [4000, 4000],
                "resource.getrlimit(resource.RLIMIT_CPU)": [600, 600],
                "resource.getrlimit(resource.RLIMIT_FSIZE)": [1 << 20, 1 << 20],
            }
        )


class AuditLog1(probe.Case):
    def write_log(self):
        """Gives the lines that audit-1.jsonl holds, where the working folder is /work."""
        self.make("file", "a.key", "dir/a", os.fsdecode(b"odd\xff"))
        self.profile = "files: {deny: '**/*.key'}\nsyscalls: {deny: sched_yield}\n"
        attempts = ["read('file')", "read('a.key')", "write('file')", "os.listdir('dir')", r"read(b'odd\xff')"]
        attempts += ["os.execv('/usr/bin/true', ['true'])", "socket.socket().bind(('127.0.0.1', 0))"]
        attempts += [f"socket.socket(socket.AF_UNIX).connect('{self.folder}/file')"]
        attempts += ["os.sched_yield()", "ctypes.CDLL(None).umount2(b'dir', 0)"]
        self.outcomes(attempts, "--audit", "log")
        self.outcomes(["read('file')"], "--audit", "log", "--permissive")
        self.profile = "on_violation: kill\n"
        self.assertEqual(self.lzbox("--audit", "log", "cat", "file").returncode, -signal.SIGSYS)
        self.profile = "files: {hide_metadata: true, list: .}\n"
        self.outcomes(["os.stat('file')"], "--audit", "log")
        text = (self.folder / "log").read_text(encoding="utf-8")
        text = text.replace(str(self.folder), "/work").replace(bytes(self.folder).hex(), b"/work".hex())
        # Under hide_metadata, the interpreter's own searches are denied too.
        return [line for line in text.splitlines() if not re.search('"path":"(?!/work/|/usr/bin/true)', line)]

    def test_no_field_is_gone_or_changed(self):
        stored = (SAMPLES / "audit-1.jsonl").read_text(encoding="utf-8").splitlines()
        written = self.write_log()
        self.assertEqual(len(written), len(stored), written)
        for old, new in zip(map(json.loads, stored), map(json.loads, written), strict=True):
            with self.subTest(old):
                self.assertEqual(essence(new, old), essence(old, old))
                self.assertRegex(new["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$")


def essence(line, fields):
    return {name: type(line.get(name)) if name in FREE_FIELDS else line.get(name, "missing") for name in fields}


class PluginAbi1(probe.Case):
    def expect_every_hook(self, *options):
        plugin = plugins.compiled((SAMPLES / "plugin-1/sample.c").read_text(), extra=options)
        result = self.lzbox("--plugin", f"{plugin},word=hello", sandbox.helper("sample_plugin_user"))
        self.assertEqual((result.returncode, result.stdout), (3, "1001 1002 1001 1 /x 42 77\n"), result.stderr)
        logged = [line.rpartition(": ")[2] for line in result.stderr.splitlines()]
        events = ["0 1", "3 0", "1 1", "4 5", f"2 {signal.SIGUSR1:d}", "4 3"]
        self.assertEqual(logged, ["start / hello", *(f"event {event}" for event in events)])

    def test_built_with_the_released_header(self):
        self.expect_every_hook("-include", SAMPLES / "plugin-1/lzbox/plugin.h")

    def test_built_with_todays_header(self):
        self.expect_every_hook()
