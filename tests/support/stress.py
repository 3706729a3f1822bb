"""What the guard tests that repeat an attempt many times share: settings, counts, and a file to be denied.

LZBOX_TEST_SCALE multiplies every count. It is 1 with keys and the default backend on a real processor, and less elsewhere.
"""

import os
import unittest
from typing import NamedTuple

import sandbox

SECRET = "Secret"
EMULATED = "LZBOX_EMULATED" in os.environ
SCALE = float(os.environ.get("LZBOX_TEST_SCALE", (0.02 if EMULATED else 1) * (1 if sandbox.MODE == "keys" else 0.1)))


def scaled(count, least=1):
    return max(least, round(count * SCALE))


def thinning(least=1):
    """One case in how many to try. It has a limit, past which a sample may lack a whole kind of outcome."""
    return max(1, round(least / max(SCALE, 0.02)))


def require_keys():
    if not sandbox.KEYS:
        raise unittest.SkipTest("--no-mpk does not protect the monitor, and this attacks it")


class Setting(NamedTuple):
    as_user: bool
    rewrite: str

    def command(self, profile, *words):
        return sandbox.lzbox("--profile", profile, "--rewrite", self.rewrite, "--", *words)

    def run(self, profile, *words, **options):
        return sandbox.run(self.command(profile, *words), as_user=self.as_user, **options)


SETTINGS = [Setting(user, rewrite) for user in sorted({False, sandbox.IS_ROOT}) for rewrite in ("lazy", "off")]


def share(count, least=1):
    """One setting's part of `count`."""
    return scaled(count / len(SETTINGS), least)


def profile(folder, connect=(), **files):
    """A profile in which the monitor alone enforces `files`, which maps a right to a list of paths."""
    rules = {right: list(map(str, paths)) for right, paths in files.items()}
    text = f"version: 1\ninclude: base\nlandlock: false\nfiles: {rules}\nnetwork: {{connect: {list(connect)}}}\n"
    return sandbox.write_profile(folder, text)


def secret_in(folder):
    """A file that only the sandbox keeps anybody from reading or writing."""
    path = folder / "secret"
    path.write_text(SECRET)
    path.chmod(0o666)
    return path


def counts(output):
    """The NAME=NUMBER words of a helper's output."""
    return {name: int(value) for name, _, value in (word.partition("=") for word in output.split()) if value}
