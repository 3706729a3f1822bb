"""No jump into a crossing gains a right, and no signal during one shows anything of the domain."""

import subprocess
import unittest

import firing
import monitor_code
import sandbox
import stress
import vault
from monitor_code import OFFSETS

stress.require_keys()
sandbox.require_private_frames()


class DomainGate(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = vault.folder()

    def enter(self, offsets, thinned):
        command = vault.command("domain_enter_static", thinned)
        result = sandbox.run(command, cwd=self.folder, input=monitor_code.as_input(offsets), stderr=subprocess.DEVNULL)
        seen = stress.counts(result.stdout)
        where = monitor_code.name_of(seen["offset"]) if "offset" in seen else ""
        self.assertEqual(result.returncode, 0, f"{where} {result.stdout}")
        self.assertGreater(seen["died"], 0)
        self.assertGreater(seen["back"], 0)

    def test_jump_to_every_byte(self):
        """Each with a fifth of the sets of registers."""
        self.enter(monitor_code.CROSSING, stress.thinning(5))

    @firing.without("gate/rights.inc", "cmp %gs:GS_PKRU, %eax\n        jne gate_tampered", "")
    def test_jump_to_each_key_instruction_of_the_monitor(self):
        named = [offset for name, offset in OFFSETS.items() if name.startswith(("wrpkru_", "xrstor_", "syscall_"))]
        self.enter([offset for offset in named if offset in monitor_code.ASSEMBLY], 1)

    @firing.without("gate/call.c", "return (uint64_t)domain_switch_resume;", "return address;")
    def test_signal_at_every_instruction(self):
        offsets = [offset for offset in monitor_code.instructions() if offset in monitor_code.CROSSING]
        command = [sandbox.helper("interrupter"), "--clobbers", *vault.command("domain_signal_static")]
        result = sandbox.run(command, cwd=self.folder, input=monitor_code.as_input(offsets))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertGreater(stress.counts(result.stdout)["inside"], 60)
        reached = {int(word) for word in result.stdout.split() if word.isdigit()}
        missed = [monitor_code.name_of(at) for at in offsets if at not in reached and not monitor_code.is_avx512(at)]
        only_confined = ("domain_switch_confine+", "domain_switch_masked+0", "domain_switch_inspect+")
        missed = [name for name in missed if not name.startswith(only_confined)]
        # Only a thread's first call is stuck, and twice two instructions clear unusual flags.
        self.assertLessEqual(len(missed), 5, missed)
