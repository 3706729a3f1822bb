"""Before Linux 6.12 the program can write the area where signal frames land. It gains nothing by that."""

import os
import signal
import subprocess
import unittest

import firing
import monitor_code
import sandbox
import stress

stress.require_keys()
if sandbox.MODE == "seccomp":
    raise unittest.SkipTest("the seccomp backend never runs with a landing area that the program can write")

OLD_KERNEL = {**os.environ, "LZBOX_FORCE_OLD_KERNEL": "1"}
LABELS = [
    "sigstack_entry",
    "sigstack_entry_end",
    "syscall_delegate",
    "kernel_delegate_done",
    "wrpkru_loaded",
    "gate_entered",
    "gate_left",
]
ASSEMBLY = sorted(set(monitor_code.instructions()) & set(monitor_code.ASSEMBLY))


def between(first, last):
    return [at for at in ASSEMBLY if monitor_code.OFFSETS[first] <= at <= monitor_code.OFFSETS[last]]


ENTRY = between("sigstack_entry", "sigstack_entry_end")
WAY_IN = between("gate_entry", "gate_entered")
TARGETS = [
    *between("gate_entry", "gate_end"),
    *between("access_load", "access_load_wide"),
    *between("gate_step_back", "vector_load"),
    *between("kernel_delegate", "kernel_delegate_interrupted"),
    *ENTRY,
]


class Landing(unittest.TestCase):
    def run_helper(self, mode, count, offsets, environment):
        folder = sandbox.temp_folder()
        secret = stress.secret_in(folder)
        labels = [monitor_code.OFFSETS[name] for name in LABELS]
        words = sandbox.helper("landing_static"), mode, secret, count, *labels
        tracer = [] if mode in ("race", "store") else [sandbox.helper("pauser")]
        command = [*tracer, *sandbox.lzbox("--profile", stress.profile(folder), "--", *words)]
        result = sandbox.run(command, input=monitor_code.as_input(offsets), env=environment, stderr=subprocess.DEVNULL)
        self.assertEqual(secret.read_text(), stress.SECRET, result.stdout)
        return result

    def attack(self, mode, count, offsets):
        result = self.run_helper(mode, count, offsets, OLD_KERNEL)
        seen = stress.counts(result.stdout)
        where = monitor_code.name_of(seen["offset"]) if "offset" in seen else ""
        self.assertEqual((seen.get("breaches"), result.returncode), (0, 0), f"{where} {result.stdout}")
        self.assertGreater(seen["back"], 0)
        return seen

    def test_only_an_old_kernel_lets_the_program_write_it(self):
        private = "ok      signals on a key" in sandbox.run([sandbox.binary(), "--doctor"]).stdout
        self.assertEqual(self.run_helper("store", 0, [], OLD_KERNEL).returncode, 0)
        self.assertEqual(self.run_helper("store", 0, [], os.environ).returncode, -signal.SIGSEGV if private else 0)

    @firing.without("sigstack/arrive.c", "    return gate_delegated_result(&frame->context.registers);",
                    "    gate_resume((void *)thread_self()->frame);")
    def test_forged_frames_at_every_instruction(self):
        offsets = TARGETS[:: stress.thinning(0.1)]
        seen = self.attack("forge", stress.thinning(3), offsets)
        self.assertGreater(seen["died"], 0)
        self.assertGreater(seen["reached"], 0.7 * len(offsets))

    @firing.without("sigstack/entry.S", "        ja 3f\n", "")
    def test_stack_pointer_aimed_at_each_part_of_the_monitor(self):
        """The program's %rsp is in use from its stub to gate_entered, and again at the gate's last jump."""
        offsets = [*WAY_IN, *between("wrpkru_exit", "gate_end")[:: stress.thinning(0.1)], *ENTRY[:1]]
        self.assertGreater(self.attack("aim", 1, offsets)["died"], 0)

    @firing.without("gate/rights.inc", "        xor %\\name, %\\name\n", "")
    def test_a_frame_shows_no_register_of_the_monitor(self):
        self.assertEqual(self.attack("watch", 1, TARGETS[:: stress.thinning(0.1)])["died"], 0)

    def test_forged_at_full_speed_under_a_timer(self):
        self.attack("race", stress.scaled(200, 16), [])
