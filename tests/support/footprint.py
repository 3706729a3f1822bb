"""What the monitor holds in a process, seen from outside while tests/helpers/programs/churn.c works."""

import os
import re
import subprocess
import unittest
from pathlib import Path

import sandbox
import unconfined

# The monitor's memory lies this far below the end of its image.
SPACE = 1 << 40
WARM_UP = 200
MAPPING = re.compile(r"^([0-9a-f]+)-([0-9a-f]+) (.*)\n(?:[A-Z].*\n)*?Anonymous: +(\d+)", re.MULTILINE)


def measure(pid):
    sandbox.wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) == 1, "the threads to end")
    found = MAPPING.findall(Path(f"/proc/{pid}/smaps").read_text())
    mappings = [(int(start, 16), int(end, 16), rest, int(used)) for start, end, rest, used in found]
    top = max(end for _, end, rest, _ in mappings if "memfd:lzbox" in rest)
    own = [(end - start, used) for start, end, _, used in mappings if top - SPACE <= start < top]
    return {
        "mapped bytes": sum(size for size, _ in own),
        "written kilobytes": sum(used for _, used in own),
        "mappings": len(mappings),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
    }


class DoesNotGrow(unittest.TestCase):
    def expect_no_growth(self, action, count):
        command = [*unconfined.prefix(), sandbox.helper("churn")]
        with sandbox.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as churn:

            def after(action, count):
                print(action, count, file=churn.stdin, flush=True)
                self.assertEqual(churn.stdout.readline(), "done\n")
                return measure(churn.pid)

            # A thread that has been joined may still be ending, so the next can need a context of its own.
            after("crowd", 32)
            before = after(action, WARM_UP)
            for name, value in after(action, count).items():
                self.assertLessEqual(value, before[name], name)
