"""Job control and descriptor owners send no signal to an outsider, and a rule to read a terminal changes nothing."""

import os
import unittest

import sandbox
from guard_cases import Expect, Family


class Jobs(Family, unittest.TestCase):
    program = "jobs"
    cases = {
        "orphan_first_group": "held",
        "read_terminal_from_another_group": "EPERM",
        "move_child_to_another_group": "EPERM",
        "resize_for_another_group": "EPERM",
        "choose_signal_of_inherited": "EPERM",
        "start_signals_of_inherited": "EPERM",
        "start_signals_by_ioctl": "EPERM",
        "lease_on_inherited": "EPERM",
        "watch_inherited": "EPERM",
        "group_as_owner": "EPERM",
        "owner_by_ioctl": "EPERM",
        "thread_as_owner": "EPERM",
        "first_group_as_owner": "held",
        "foreground_group_as_owner": "held",
        "set_modes": "EACCES",
        "set_size": "EACCES",
        "discard_input": "EACCES",
        "send_flow_control": "EACCES",
        "control_by_open": "ENXIO",
        "control_by_opening_again": "ENXIO",
        "control_by_ioctl": "EACCES",
        "steal_terminal": Expect("EPERM", lacking="EPERM"),
    }

    def prepare(self, run):
        master, terminal = os.openpty()
        run.cleanup.callback(os.close, master)
        run.cleanup.callback(os.close, terminal)
        os.fchmod(terminal, 0o666)
        run.variables["TERMINAL"] = os.ttyname(terminal)
        run.allow("read", os.ttyname(terminal), "/proc")
        run.prefix = [sandbox.helper("job_leader")]


@unittest.skipUnless(sandbox.KEYS, "without keys, lzbox does not start without Landlock's signal scope")
class JobsWithoutTheSignalScope(Jobs):
    def prepare(self, run):
        super().prepare(run)
        run.prefix += ["/usr/bin/env", "LZBOX_FORCE_LANDLOCK_ABI=2"]
