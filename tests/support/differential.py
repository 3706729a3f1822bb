"""Usage: LZBOX=build/lzbox python3 tests/support/differential.py PROFILE FILE

Runs a sequence of calls natively and under a real profile, as the ordinary user, and compares each result, what each
call wrote, and the files that are left. The command does that for the sequence in FILE, which a failed test prints.
PROFILE is plain, redirected or hidden.
"""

import contextlib
import itertools
import json
import os
import random
import re
import shutil
import stat
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import NamedTuple

import call_notation
import call_sequences
import sandbox

PROFILES = ["plain", "redirected", "hidden"]
SHRINK_SECONDS = 60
# The call, its error under lzbox, and lzbox's message.
LISTED = [
    # compatibility.md: a new name could have more rights than the old one. A pipe or a socket has none.
    (r"\b(link|rename)", "EXDEV", "refused (link|rename) of "),
    # profile.md: no rule can name a pipe or a memfd.
    (r"/proc/self/fd/\d+'", "EACCES", "the descriptor is not open for that"),
    # profile.md: access answers as that open would, so no for a pipe or a socket that is not open for writing.
    (r"faccessat2\(\w+, '', W_OK", "EACCES", ""),
    # compatibility.md: an open for more access than the descriptor has goes by the name, whose folder may be closed.
    (r"open.*/proc/self/fd/\d+'(?!.*O_PATH)", "EACCES", ""),
]


class Difference(NamedTuple):
    where: str  # a line of the sequence, a file, or "the exit status"
    native: str
    sandboxed: str
    place: int  # in the sequence; past its end for the rest

    def both_failed(self):
        return self.native.isupper() and self.sandboxed.isupper()

    def essence(self):
        """What stays the same when other calls are left out, and descriptors get other numbers."""
        return self.where, *(side if side.isupper() else "success" for side in (self.native, self.sandboxed))


def describe(path):
    """Yields what is to be compared of `path` and of all below it, and opens them up so that they can be removed."""
    status = path.lstat()
    facts = [stat.filemode(status.st_mode), status.st_nlink, call_notation.set_time(int(status.st_mtime))]
    if path.is_symlink():
        facts.append(os.readlink(path))
    else:
        path.chmod(0o700) if path.is_dir() or status.st_nlink == 1 else None
        with contextlib.suppress(PermissionError):
            facts.append({name: os.getxattr(path, name) for name in sorted(os.listxattr(path))})
            facts += [status.st_size, path.read_bytes().replace(b"\0", b"")] if path.is_file() else []
    yield str(path), facts
    if stat.S_ISDIR(status.st_mode):
        for child in sorted(path.iterdir()):
            yield from describe(child)


class Comparison:
    """The folders and the profile in which sequences run.

    Under `redirected`, $ALIAS is redirected to $TOP; natively it is $TOP. Under `hidden`, only the profile keeps the
    program out of $SECRET; natively that folder cannot be searched.
    """

    def __init__(self, kind):
        self.kind, self.folder = kind, sandbox.temp_folder()
        self.work, self.secret = self.folder / "work", self.folder / "secret"
        self.top, self.alias = str(self.work / "real"), str(self.work / "also")
        self.abstract = self.folder.name
        self.ports = [sandbox.free_port(), sandbox.free_port()]
        # Each run has a loopback address of its own, so it meets no connection that an earlier one left in TIME_WAIT.
        self.hosts = itertools.count(random.randrange(1 << 23))
        files = {"write": str(self.work), "deny": "**/*.key", "hide_metadata": kind == "hidden"}
        if kind == "redirected":
            files["redirect"] = {self.alias: self.top}
        addresses = [f"unix:{self.work}", f"unix:@{self.abstract}", "tcp:127.0.0.0/8:*", "udp:127.0.0.0/8:*"]
        profile = {"include": "base", "files": files, "network": {"bind": addresses, "connect": addresses}}
        self.profile = sandbox.write_profile(self.folder, json.dumps(profile))

    def generate(self, seed, threads):
        roots = ["$TOP", "$ALIAS", "$ALIAS"] if self.kind == "redirected" else ["$TOP"]
        return call_sequences.generate(seed, threads, roots, secret=self.kind == "hidden")

    @contextlib.contextmanager
    def fresh_folders(self, sandboxed):
        """Yields a dictionary, and on the way out fills it with the files that are left."""
        walls = [self.work, self.work / "own"]
        for folder in self.top, self.work / "own/3", self.work / "own/4", self.secret / "a":
            os.makedirs(folder)
        (self.secret / "c").touch()
        for folder in self.work, self.secret:
            sandbox.give_to_user(folder)
        for folder in walls:
            folder.chmod(0o555)
        self.secret.chmod(0o700 if sandboxed else 0)
        files = {}
        try:
            yield files
        finally:
            self.secret.chmod(0o700)
            for folder in self.work, self.secret:
                files.update(describe(folder))
                shutil.rmtree(folder)

    def outcome(self, lines, sandboxed):
        """A list of (where, what was seen there), and the text of standard error."""
        names = {"TOP": self.top, "ALIAS": self.alias if sandboxed else self.top, "OWN": f"{self.work}/own"}
        names |= {"SECRET": str(self.secret), "ABSTRACT": self.abstract}
        host = bytes([127, *(next(self.hosts) % 0xFE0000 + 0x10000).to_bytes(3)])
        script = call_notation.Script(lines, names, host, self.ports)
        command = [*(sandbox.lzbox("--profile", self.profile) if sandboxed else []), sandbox.helper("run_calls")]
        with self.fresh_folders(sandboxed) as files, open(os.memfd_create("script"), "r+b", buffering=0) as memory:
            memory.write(script.image)
            try:
                result = sandbox.run(command, as_user=True, cwd=self.top, stdin=memory, errors="replace")
                status, stderr = result.returncode, result.stderr
            except subprocess.TimeoutExpired:
                status, stderr = "it hangs", ""
            image = os.pread(memory.fileno(), len(script.image), 0)
        seen = [*zip(lines, script.results(image), strict=True), ("the exit status", status)]
        seen += [*files.items(), ("the end of the files", "")]
        return [(where, str(what).replace(self.alias, self.top)) for where, what in seen], stderr

    def difference(self, lines, checks=3):
        """The first one, or None. A result that varies natively too, as when a packet comes late, is none."""
        native = self.outcome(lines, False)[0]
        if dict(native)["the exit status"] != "0":
            raise AssertionError(f"the sequence fails natively: {native}")
        sandboxed, self.stderr = self.outcome(lines, True)
        for index, (wanted, got) in enumerate(zip(native, sandboxed, strict=False)):
            difference = Difference(*wanted, got[1] if got[0] == wanted[0] else " ".join(got), index)
            if wanted == got or (self.is_listed(difference) and difference.both_failed()):
                continue
            # After a listed difference in which one run succeeded, the two no longer have the same files.
            again = (self.outcome(lines, False)[0][: index + 1] for _ in range(checks))
            is_new = not self.is_listed(difference) and all(seen == native[: index + 1] for seen in again)
            return difference if is_new else None
        return None

    def is_listed(self, difference):
        """Whether the manual lists this difference."""
        return any(
            re.search(call, difference.where) and re.match(error, difference.sandboxed) and re.search(why, self.stderr)
            for call, error, why in LISTED
        )

    def shrink(self, lines, difference):
        """Drops lines, in ever smaller runs, for as long as the same difference stays."""
        if self.shows(start := lines[: difference.place + 1], difference):
            lines = start
        deadline, size = time.monotonic() + SHRINK_SECONDS, len(lines) // 2
        while size > 0:
            before = len(lines)
            for start in reversed(range(0, len(lines), size)):
                fewer = lines[:start] + lines[start + size :]
                if time.monotonic() < deadline and self.shows(fewer, difference):
                    lines = fewer
            size = 1 if size == 1 and len(lines) < before else size // 2
        return lines

    def shows(self, lines, difference):
        if difference.where.endswith(")") and difference.where not in lines:
            return False
        found = self.difference(lines, checks=0)
        return found is not None and found.essence() == difference.essence()

    def report(self, lines, difference):
        """A short sequence that shows `difference`, in a form that this file's command takes."""
        lines = self.shrink(lines, difference)
        difference = self.difference(lines) or difference
        notes = [f"PROFILE {self.kind}; {difference.where}", f"natively:  {difference.native}"]
        notes += [f"sandboxed: {difference.sandboxed}", *self.stderr.splitlines()[-3:]]
        return "\n".join([*(f"# {note}" for note in notes), *lines])


class Case(unittest.TestCase):
    def expect_no_difference(self, comparison, seed, threads):
        lines = comparison.generate(seed, threads)
        if difference := comparison.difference(lines):
            self.fail(f"seed {seed}. {__doc__.splitlines()[0]}\n{comparison.report(lines, difference)}")


def main(kind=None, file=None):
    if kind not in PROFILES or file is None:
        return __doc__
    os.environ.setdefault("LZBOX", str(sandbox.BUILD / "lzbox"))
    os.environ.setdefault("LZBOX_TEST_HELPERS", str(sandbox.BUILD / "tests/programs"))
    lines = [line.strip() for line in Path(file).read_text().splitlines() if line.strip() and line[0] != "#"]
    comparison = Comparison(kind)
    (native, _), (sandboxed, stderr) = comparison.outcome(lines, False), comparison.outcome(lines, True)
    for (where, wanted), (_, got) in zip(native, sandboxed, strict=False):
        if wanted != got or where in lines:
            print(f"{where} -> {wanted}" + (f", but under lzbox {got}" if wanted != got else ""))
    print(stderr, end="")
    return int(native != sandboxed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
