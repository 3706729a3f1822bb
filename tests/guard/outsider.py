"""A process of the same user outside the sandbox gets no signal, and keeps its limits and its priority."""

import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

import sandbox
from guard_cases import Expect, Family


def block_signals():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())


class Outsider(Family, unittest.TestCase):
    program = "outsider"
    cases = {
        "kill": "EPERM",
        "tkill": "EPERM",
        "tgkill": "EPERM",
        "sigqueue": "EPERM",
        "signal_by_pidfd": "EPERM",
        "sigsys_for_thread_by_pidfd": Expect("EPERM|EINVAL", lacking="EINVAL"),
        "signal_as_owner_of_socket": "EPERM",
        "prlimit": "EPERM",
        "setpriority": "EPERM",
        "setpriority_of_group": "EPERM",
        "sched_setaffinity": "EPERM",
    }

    def prepare(self, run):
        # It leads a process group of its own, and waits for input that never comes.
        waiting = sandbox.start(["cat"], as_user=run.as_user, stdin=subprocess.PIPE, preexec_fn=block_signals)
        run.variables["PID"] = pid = run.cleanup.enter_context(waiting).pid
        run.allow("read", f"/proc/{pid}/status")

    def watch(self, run):
        pid = run.variables["PID"]
        pending = re.findall(r"^S..Pnd:.*", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
        files = re.findall(r"^Max open files.*", Path(f"/proc/{pid}/limits").read_text(), re.MULTILINE)
        return pending, files, os.getpriority(os.PRIO_PROCESS, pid)
