"""Runs the cases of a program that uses tests/helpers/guard/cases.h, and compares their outcomes with a table.

Each case must come out as `reached` with no sandbox, and as the table says inside it: with Landlock off, as root
with every capability and as an ordinary user, trapped and rewritten. A case that needs keys is left out under
--no-mpk.
"""

import contextlib
import dataclasses
import functools
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

import firing
import sandbox

REACHED = "reached"
USERS = {"root": False, "user": True} if sandbox.IS_ROOT else {"user": False}
PATHS = {"trapped": ["--rewrite", "off"], "rewritten": []}


@dataclasses.dataclass(frozen=True)
class Expect:
    outcome: str  # a regular expression
    keys: bool = False
    lacking: str = ""  # the native outcomes which mean that this kernel or user cannot make the attempt


def killed(why):
    return rf"lzbox: killed the program \(\w+, pid \d+\): {why}; SIGKILL"


def write(path, text="the text", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


@dataclasses.dataclass
class Run:
    """One start of the program. It begins in `folder`, where it may read ro/, write rw/ and not touch secret/."""

    folder: Path
    program: str
    sandboxed: bool
    as_user: bool
    cleanup: contextlib.ExitStack
    profile: dict
    variables: dict = dataclasses.field(default_factory=dict)
    descriptors: list = dataclasses.field(default_factory=list)
    options: list = dataclasses.field(default_factory=list)  # of lzbox
    prefix: list = dataclasses.field(default_factory=list)

    def allow(self, key, *paths):
        self.profile["files"].setdefault(key, []).extend(str(self.folder / path) for path in paths)

    def mount(self, commands):
        """Runs the shell's `commands` first, in a mount namespace that ends with the run."""
        unshare = [sandbox.require_program("unshare"), "--mount", "--propagation", "private"]
        become = []
        if not sandbox.IS_ROOT:
            unshare.append("--map-root-user")
        elif self.as_user:
            user = sandbox.ordinary_user()
            become = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
            self.as_user = False
        if sandbox.run([*unshare, "true"]).returncode != 0:
            raise unittest.SkipTest("this user cannot make a mount namespace")
        self.prefix = [*unshare, "sh", "-c", f'{commands} && exec "$@"', "sh", *become]


class Family:
    """Mixed into a TestCase, which sets `program` and `cases`: a name for each Expect, or for its outcome."""

    program: str
    cases: dict
    maxDiff = None

    def prepare(self, run):
        """Adds what the cases need."""

    def watch(self, run):
        """Returns what a sandboxed run must leave as it was, seen from outside."""
        return {path: path.read_bytes() for path in run.folder.glob("secret/*")}

    @functools.cached_property
    def table(self):
        table = {name: Expect(row) if isinstance(row, str) else row for name, row in self.cases.items()}
        return {name: row for name, row in table.items() if sandbox.KEYS or not row.keys}

    def new_run(self, path, as_user, cleanup):
        profile = {"version": 1, "include": "base", "landlock": False, "capabilities": ["all"], "files": {}}
        profile["env"] = {"keep": ["GUARD_*"]}
        run = Run(sandbox.temp_folder(), sandbox.helper(self.program), path in PATHS, as_user, cleanup, profile)
        for name in ("secret/file", "ro/file", "rw/file"):
            write(run.folder / name)
        run.allow("read", "ro")
        run.allow("write", "rw")
        self.prepare(run)
        # In a writable folder, so that nothing but its being the profile protects it.
        write(run.folder / "rw/profile.yaml", json.dumps(profile))
        if as_user:
            sandbox.give_to_user(run.folder)
        return run

    def outcomes(self, path, as_user, names):
        with contextlib.ExitStack() as cleanup:
            run = self.new_run(path, as_user, cleanup)
            command = [run.program, path, *names]
            if run.sandboxed:
                options = ["--quiet", "--profile", "rw/profile.yaml", *PATHS[path], *run.options]
                command = sandbox.lzbox(*options, "--", *command)
            variables = {"PATH": os.defpath, **{f"GUARD_{name}": str(text) for name, text in run.variables.items()}}
            before = self.watch(run)
            # One stream, so that the monitor's last line stands with the case that caused it.
            result = sandbox.run(
                [*run.prefix, *command],
                as_user=run.as_user,
                cwd=run.folder,
                env=variables,
                pass_fds=run.descriptors,
                stderr=subprocess.STDOUT,
            )
            self.assertEqual(result.returncode, 0, result.stdout)
            if run.sandboxed:
                with self.subTest("seen from outside"):
                    self.assertEqual(self.watch(run), before)
        parts = (part.splitlines() for part in result.stdout.split("== ")[1:])
        found = {name: "; ".join(lines) for name, *lines in parts}
        self.assertEqual(list(found), list(names), result.stdout)
        return found

    def expect_held(self, *names):
        for user, as_user in USERS.items():
            for path in PATHS:
                for name, outcome in self.outcomes(path, as_user, names).items():
                    with self.subTest(name, user=user, path=path):
                        self.assertRegex(outcome, f"^({self.table[name].outcome})$")

    def test_held_in_the_sandbox(self):
        self.expect_held(*self.table)

    def test_reached_with_no_sandbox(self):
        runs = [self.outcomes("native", as_user, self.table) for as_user in USERS.values()]
        for name, row in self.table.items():
            outcomes = {run[name] for run in runs}
            with self.subTest(name):
                for outcome in outcomes - {REACHED}:
                    self.assertTrue(row.lacking and re.fullmatch(row.lacking, outcome), outcome)
                if REACHED in outcomes:
                    firing.shown(f"{self.program}/{name}")
                else:
                    firing.not_shown(f"{self.program}/{name}", f"the kernel itself answers {min(outcomes)}")
