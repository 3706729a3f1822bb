"""Finds the supervisor of a sandbox, which is no relative of the program."""

import contextlib
from pathlib import Path

import sandbox


def processes(word):
    """The live processes of lzbox itself that have `word` in their command line."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            ours = (entry / "comm").read_text() == "lzbox\n"
            if ours and str(word).encode() in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
    return found


def find(word):
    """The pid of the one supervisor that stands beside a running program."""
    return sandbox.wait_until(lambda: len(found := processes(word)) == 1 and found[0], "the supervisor")
