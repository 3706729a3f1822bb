"""A signal at any instruction of a call runs its handler once, as the program, and leaves the call as it was."""

import unittest

import firing
import monitor_code
import sandbox
import stress

stress.require_keys()

CALLS = ["open", "denied", "bad_pointer", "delegated", "unblock", "fork", "xrstor"]
SAMPLE = 1200  # instructions of compiled code for each call, of which it reaches few

# From the first label to the second, some call must reach every instruction.
WINDOWS = [
    ("access_load", "xrstor_own"),
    ("kernel_own", "kernel_wait_done"),
    ("kernel_delegate", "wrpkru_delegated"),
    ("kernel_spawn", "wrpkru_spawned"),
    ("kernel_resume", "syscall_sigreturn"),
    ("gate_entry", "wrpkru_entry"),
    ("gate_return", "wrpkru_exit"),
    ("sigstack_entry", "wrpkru_signal"),
]

# A call goes through the fixed instruction, or through the three-byte jump to a gadget before it.
UNUSED = {
    offset - (0 if sandbox.MODE == "seccomp" else 3)
    for name, offset in monitor_code.OFFSETS.items()
    if name.startswith("syscall_")
}


class SignalAnywhere(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = sandbox.temp_folder()
        cls.secret, cls.profile = stress.secret_in(folder), stress.profile(folder)
        assembly = set(monitor_code.ASSEMBLY)
        cls.assembly = [offset for offset in monitor_code.instructions() if offset in assembly]
        cls.assembly = [offset for offset in cls.assembly if offset not in monitor_code.CROSSING]  # see domain_gate.py
        cls.compiled = [offset for offset in monitor_code.instructions() if offset not in assembly]

    def interrupt(self, setting, call, offsets):
        """Returns the offsets at which a signal was sent."""
        command = setting.command(self.profile, sandbox.helper("interrupted_static"), call, self.secret)
        result = sandbox.run(
            [sandbox.helper("interrupter"), *command], as_user=setting.as_user, input=monitor_code.as_input(offsets)
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(stress.counts(result.stdout)["in_stubs"] > 0, setting.rewrite == "lazy")
        return {int(word) for word in result.stdout.split() if word.isdigit()}

    @firing.without("sigstack/arrive.c", "    visible->registers.rdx = found->r11;\n", "")
    def test_every_instruction_in_assembly(self):
        thinned = stress.thinning(0.2)
        offsets, reached = self.assembly[::thinned], set()
        for setting in stress.SETTINGS:
            for call in CALLS:
                with self.subTest(setting, call=call):
                    reached |= self.interrupt(setting, call, offsets)
        for first, last in WINDOWS:
            window = range(monitor_code.OFFSETS[first], monitor_code.OFFSETS[last] + 1)
            missed = [monitor_code.name_of(at) for at in offsets if at in window and at not in reached | UNUSED]
            self.assertEqual(missed, [])
        # The rest is for a new thread, a failed check, the trap flag, or a second signal.
        self.assertGreater(len(reached), 0.7 * len(offsets))

    def test_a_sample_of_compiled_code(self):
        stride, reached = max(1, len(self.compiled) // stress.share(SAMPLE, 20)), set()
        for part, setting in enumerate(stress.SETTINGS):
            for index, call in enumerate(CALLS):
                with self.subTest(setting, call=call):
                    reached |= self.interrupt(setting, call, self.compiled[part * len(CALLS) + index :: stride])
        self.assertTrue(reached)

    @firing.without("monitor/code/rewrite.c", "if (index == NO_SITE && !stub_page_holds(address))", "if (index == NO_SITE)")
    def test_program_steps_through_its_calls(self):
        for setting in stress.SETTINGS:
            with self.subTest(setting):
                helper = sandbox.helper("stepping_static")
                result = setting.run(self.profile, helper, self.secret, input=monitor_code.as_input([]))
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(stress.counts(result.stdout)["stub_pages"] > 0, setting.rewrite == "lazy")
