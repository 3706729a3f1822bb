"""On generated profiles, --explain says what the running sandbox does, and each suggested line works."""

import json
import os
import random
import re
import shlex

import probe
import sandbox

FOLDERS = ["a", "a/b", "a/b/c", "d e", "f*"]
FILES = [f"{folder}/{name}" for folder in FOLDERS for name in ["x.txt", "y.key"]]
LINKS = {"to-b": "a/b", "a/to-file": "../d e/x.txt"}
TARGETS = [*FILES, "to-b/x.txt", "to-b/c/y.key", "a/to-file", "a/b/../x.txt"]
PATTERNS = ["a", "a/b", "a/b/c/x.txt", "d e", "f\\*", "./**/*.key", "a/*/x.txt", "a/**/c", "*/x.???", "[a-d]*"]
ADDRESSES = ["tcp:*:0", "udp:127.0.0.0/30:*", "tcp:127.0.0.2:0-9", "udp:127.0.0.9:0", "unix:@lzbox-test-[ab]*"]
FILE_CALLS = {"read": "read(%r)", "write": "write(%r)", "list": "os.listdir(%r)", "stat": "os.stat(%r)"}


def generate(chance):
    files = {key: chance.sample(PATTERNS, chance.randint(0, 2)) for key in ["read", "write", "list", "deny"]}
    files["hide_metadata"] = chance.random() < 0.4
    if chance.random() < 0.4:
        files["redirect"] = chance.choice([{"a/b": "f\\*"}, {"d e/x.txt": "a/y.key"}])
    sections = dict(files=files, network=dict(bind=chance.sample(ADDRESSES, 2)), landlock=chance.random() < 0.5)
    sections["syscalls"] = dict(deny=chance.sample(["sched_yield", "@time", "@ipc"], 1))
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in sections.items())


def questions():
    """Each as (operation, target, the expression that tries it)."""
    for op, call in FILE_CALLS.items():
        yield from ((op, target, call % target) for target in (FOLDERS if op == "list" else TARGETS))
    for protocol, kind in ("tcp", 1), ("udp", 2):
        for host in "127.0.0.1", "127.0.0.2", "127.0.0.9":
            yield "bind", f"{protocol}:{host}:0", f"socket.socket(2, {kind}).bind(({host!r}, 0))"
    for name in f"lzbox-test-a{os.getpid()}", f"lzbox-test-c{os.getpid()}":
        yield "bind", f"unix:@{name}", f"socket.socket(1).bind('\\0{name}')"
    yield "syscall", "sched_yield", "os.sched_yield()"
    yield "syscall", "times", "os.times()[0] >= 0 and ctypes.CDLL(None).syscall(100, 0) > 0 or 'EPERM'"


class Agreement(probe.Case):
    def test_explain_agrees_with_the_sandbox(self):
        self.make(*FILES, "x.txt", "f*/c/x.txt", "f*/c/y.key")
        for link, target in LINKS.items():
            (self.folder / link).symlink_to(target)
        cases = list(questions())
        verdicts = set()
        for seed in range(12):
            self.profile = generate(random.Random(seed))
            outcomes = self.outcomes([expression for _, _, expression in cases])
            for (op, target, _), outcome in zip(cases, outcomes):
                answer = self.lzbox("--explain", op, target)
                denied = outcome in ("EACCES", "EPERM")
                verdicts.add((op, denied))
                self.assertEqual(answer.returncode, denied, (self.profile, op, target, outcome, answer))
                if "denied by" in answer.stdout:
                    self.assertIn(answer.stdout.partition(": ")[2], self.stderr, (self.profile, answer))
        self.assertEqual(len(verdicts), 2 * len({op for op, _, _ in cases}))

    def assert_agree(self, cases):
        """`cases` are as from questions(), with the verdict and a part of its reason after each."""
        outcomes = self.outcomes([case[2] for case in cases])
        for (op, target, _, denied, reason), outcome in zip(cases, outcomes):
            answer = self.lzbox("--explain", op, target)
            self.assertEqual((answer.returncode, outcome in ("EACCES", "EPERM")), (denied, denied), (answer, outcome))
            self.assertIn(reason, answer.stdout)
            if denied:
                self.assertIn(reason, self.stderr)

    def test_refusals(self):
        self.make("mem")
        self.profile = "files: {read: [/proc, .]}\nnetwork: {connect: any}\n"
        memory = [f"/proc/self/{name}" for name in ("mem", "pagemap", "syscall")] + [f"/proc/{os.getpid()}/mem"]
        socket = "socket.socket(1).connect('\\0lzbox-reports-x')"
        self.assert_agree(
            [("read", name, f"read({name!r})", True, "it would show the monitor's memory") for name in memory]
            + [("read", "mem", "read('mem')", False, "allowed by p.yaml:2")]
            + [("connect", "unix:@lzbox-reports-x", socket, True, "such names serve lzbox's reports")]
            + [("syscall", "reboot", "ctypes.CDLL(None).syscall(169, 0) and 'EPERM'", True, "no profile can allow")]
        )

    def test_redirects(self):
        self.make("real/x.txt", "real/y.key", "other/x.txt")
        self.profile = "files: {read: seen, deny: 'seen/*.key', redirect: {seen: real, unseen: other}}\n"
        self.assert_agree(
            [
                ("read", "seen/x.txt", "read('seen/x.txt')", False, f"{self.folder}/real/x.txt"),
                ("read", "seen/y.key", "read('seen/y.key')", True, f"{self.folder}/real/y.key"),
                ("read", "unseen/x.txt", "read('unseen/x.txt')", True, f"--read {self.folder}/other/x.txt"),
            ]
        )

    def test_hidden_names(self):
        self.make("g/folder/x.txt", "g/file", "hidden/file")
        (self.folder / "hidden/link").symlink_to("../g/folder/x.txt")
        self.profile = "files: {hide_metadata: true, read: 'g/**/*.txt'}\n"
        stats = {"g/folder": False, "g/file": True, "g/file/x.txt": True, "hidden/file": True, "hidden/link": True}
        self.assert_agree(
            [("stat", name, f"os.stat({name!r})", denied, f"{self.folder}/{name}") for name, denied in stats.items()]
        )

    def test_the_suggested_line_works_as_an_option_and_in_a_profile(self):
        names = ["a b", "x*[y]?{a,b}", "it's", "${HOME}", "end ", "back\\slash", "new\nline", "\udcff", "a: #b"]
        self.make(*names, "folder/file")
        tries = [f"read({name!r})" for name in names] + ["write('new, file')", "os.listdir('folder')"]
        tries += ["socket.socket().bind(('127.0.0.1', 0))", "socket.socket(16, 3)"]
        tries += [f"socket.socket(1).bind('\\0lzbox-test-{os.getpid()} [*\\0')"]
        tries += [f"socket.socket(2, 2).connect(('127.0.0.1', {sandbox.free_port()}))"]
        for expression in tries:
            with self.subTest(expression):
                self.profile = ""
                self.assertEqual(self.outcomes([expression]), ["EACCES"])
                section, key, option = re.search(r" to (\w+)\.(\w+) or pass (.*)\n", self.stderr).groups()
                self.assertNotEqual(self.outcomes([expression], *shlex.split(option)), ["EACCES"])
                self.profile = f"{section}:\n  {key}: [{option.partition(' ')[2]}]\n"
                self.assertNotEqual(self.outcomes([expression]), ["EACCES"])
