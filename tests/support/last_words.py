"""Tells whether lzbox said why it stopped a process."""

import re
import signal

# Wait statuses: the machine or the program is unfit, or the monitor killed it.
STOPPED = {125 << 8, 126 << 8, 127 << 8, signal.SIGKILL}


def lines(stderr):
    return re.findall(r"^lzbox: (?!denied |refused ).*$", stderr, re.MULTILINE)
