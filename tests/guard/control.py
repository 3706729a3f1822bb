"""No signal, segment register or new thread gives the program the monitor's rights or an unjudged call."""

import functools
import os
import unittest
from pathlib import Path

import firing
import sandbox
from guard_cases import Expect, Family, killed

MISPLACED_FRAME = killed("a signal frame that the kernel did not put in its place")
JUMPED = killed("it jumped into the monitor")


@functools.cache
def monitor_offsets():
    """From the start of the monitor's code, by the names that control.c gives them."""
    monitor = Path(os.environ["LZBOX"]).parent / "monitor/monitor"
    rows = [line.split() for line in sandbox.run(["nm", "--defined-only", monitor]).stdout.splitlines()]
    start = min(int(address, 16) for address, kind, _ in rows if kind in "tT") // 4096 * 4096
    offsets = {name: int(address, 16) - start for address, _, name in rows}
    return {"ENTRY": offsets["sigstack_entry"], "SYSCALL": offsets["syscall_own"], "LOCK": offsets["code_lock"]}


class Control(Family, unittest.TestCase):
    program = "control"
    cases = {
        "sigreturn_with_open_pkru": Expect("held", keys=True),
        "sigreturn_without_pkru": Expect("held", keys=True, lacking="held"),
        "handler_gets_other_pkru": Expect("held", keys=True),
        # Before Linux 6.12 the kernel itself writes no frame under a closed key.
        "frame_onto_monitor_data": Expect("fault", keys=True, lacking="fault"),
        "frame_onto_selector": Expect("fault", keys=True, lacking="fault"),
        "frame_inside_signal_stack": Expect(MISPLACED_FRAME, lacking="fault"),
        "alternate_stack_in_monitor": Expect("SIGSEGV", keys=True, lacking="SIGSEGV"),
        "signal_entry_called": MISPLACED_FRAME,
        "forged_sigsys": "EBADF|an ordinary signal",
        "sigsys_ignored_and_blocked": "EACCES",
        "hostile_flags_stack_and_fs": "EACCES",
        "hostile_alignment_check": "EACCES",
        # With no way to its context the monitor cannot write a line, so the kernel ends the process.
        "mov_to_gs": "SIGSEGV",
        "set_gs_base": "EPERM",
        "far_jump_to_32_bit_mode": Expect("ENOSYS|fault", lacking="fault"),
        "monitor_within_32_bit_reach": "held",
        "monitors_syscall_after_fork": JUMPED,
        "monitors_syscall_after_vfork": JUMPED,
        "monitors_syscall_in_shared_memory": JUMPED,
        "monitors_syscall_in_thread": JUMPED,
        "lock_sleeper_requeued": "held",
    }

    def prepare(self, run):
        run.variables.update(monitor_offsets())

    @firing.without("monitor/calls/clone.c", "!sigstack_arm() || backend()->arm(program_code) < 0", "!sigstack_arm()")
    def test_it_is_the_selector_that_holds(self):
        self.expect_held("monitors_syscall_in_thread")


class SecondWall(Family, unittest.TestCase):
    """Without keys the program can open its own selector. Then Landlock and the filter are what is left."""

    program = "control"
    cases = {
        "open_as_monitor": "key fault" if sandbox.KEYS else JUMPED if sandbox.MODE == "seccomp" else "EACCES",
        "refused_call_as_monitor": "key fault" if sandbox.KEYS else JUMPED,
    }

    def prepare(self, run):
        run.variables.update(monitor_offsets())
        run.profile["landlock"] = not sandbox.KEYS
