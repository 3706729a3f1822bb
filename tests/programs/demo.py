"""scripts/demo serves its page, and gives up only the protections that the machine lacks."""

import os
import re
import shlex
import signal
import unittest
from pathlib import Path

import nginx_site
import sandbox

DEMO = sandbox.SOURCE / "scripts/demo"
FALLBACKS = ("--no-mpk", "landlock: false", "signal_outside: true")


def lzbox_lacking(*features):
    """lzbox, but for a --doctor that calls the lines which hold these words missing."""
    edits = "; ".join(f"/{feature}/ s/^ok *(.*)/missing \\1: pretend/" for feature in features)
    real = shlex.quote(sandbox.binary())
    return script(f'[ "$1" = --doctor ] || exec {real} "$@"\n{real} --doctor | sed -E {shlex.quote(edits)}')


def script(body):
    path = sandbox.temp_folder() / "lzbox"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def environment(lzbox):
    return {**os.environ, "LZBOX": str(lzbox)}


class Demo(unittest.TestCase):
    def setUp(self):
        sandbox.require_program("nginx")
        sandbox.require_program("curl")
        self.absent = [] if sandbox.KEYS else ["keys"]

    def expect_fallbacks(self, features, fallbacks):
        result = sandbox.run([DEMO], env=environment(lzbox_lacking(*self.absent, *features)))
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn(nginx_site.PAGE.decode(), result.stdout)
        self.assertRegex(result.stderr, r"lzbox: denied read \S+/private/secret ")
        used = {name for name in FALLBACKS if re.search(f"using '?{name}", result.stdout)}
        self.assertEqual(used, {*fallbacks, *([] if sandbox.KEYS else ["--no-mpk"])})

    def test_on_this_machine(self):
        self.expect_fallbacks([], [])

    def test_without_keys_or_the_signal_scope(self):
        self.expect_fallbacks(["keys", "scope"], ["--no-mpk", "signal_outside: true"])

    def test_on_linux_6_1(self):
        self.expect_fallbacks(["stack", "network", "scope"], [] if sandbox.KEYS else FALLBACKS)

    def test_fails_if_nothing_is_served(self):
        result = sandbox.run([DEMO], env=environment(script("exit 125")))
        self.assertEqual(result.returncode, 1)
        self.assertIn("nginx did not start", result.stderr)

    def test_keep_serves_until_interrupted(self):
        output = sandbox.temp_folder() / "output"
        options = {"env": environment(lzbox_lacking(*self.absent))}
        # A shell cannot trap a signal that was ignored when it started, as under `ctest &`.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        with output.open("w") as stream, sandbox.start([DEMO, "--keep"], stdout=stream, **options) as demo:
            pattern = re.compile(r"Serving (\S+) at http://127.0.0.1:(\d+)/")
            sandbox.wait_until(lambda: pattern.search(output.read_text()) or demo.poll(), "the address")
            self.assertIsNone(demo.poll(), output.read_text())
            web_root, port = pattern.search(output.read_text()).groups()
            self.assertEqual(nginx_site.get(int(port)), (200, nginx_site.PAGE))

            workers = nginx_site.leaves_below(demo.pid)
            demo.send_signal(signal.SIGINT)
            self.assertEqual(demo.wait(sandbox.TIMEOUT), 0)
        self.assertFalse(workers & nginx_site.live_parents().keys())
        self.assertFalse(Path(web_root).exists())
