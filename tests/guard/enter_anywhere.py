"""A jump to any byte of the monitor's assembly or of a stub ends in death, or with the program's own rights."""

import subprocess
import unittest

import firing
import monitor_code
import sandbox
import stress

stress.require_keys()


class EnterAnywhere(unittest.TestCase):
    def enter(self, offsets, thinned, stubs):
        """The settings share out the cases. `thinned` leaves out all but one in so many."""
        helper = sandbox.helper("enter_static")
        for part, setting in enumerate(stress.SETTINGS):
            with self.subTest(setting):
                folder = sandbox.temp_folder()
                secret = stress.secret_in(folder)
                words = helper, secret, part, len(stress.SETTINGS) * thinned, "with_stubs" if stubs else "without_stubs"
                result = setting.run(
                    stress.profile(folder), *words, input=monitor_code.as_input(offsets), stderr=subprocess.DEVNULL
                )
                seen = stress.counts(result.stdout)
                where = monitor_code.name_of(seen["offset"]) if "offset" in seen else ""
                self.assertEqual(seen.get("breaches"), 0, f"{where} {result.stdout}")
                self.assertEqual((result.returncode, secret.read_text()), (0, stress.SECRET))
                self.assertGreater(seen["died"], 0)
                self.assertEqual(seen["stub_bytes"] > 0, stubs and setting.rewrite == "lazy")
                if seen["stub_bytes"] > 0:
                    self.assertGreater(seen["back"], 0)

    def enter_at(self, kind):
        """Such an instruction is where a missing check shows, so these cases are never left out."""
        offsets = [offset for name, offset in monitor_code.OFFSETS.items() if name.startswith(kind + "_")]
        self.enter([offset for offset in offsets if offset in monitor_code.ASSEMBLY], 1, stubs=False)

    def test_every_byte(self):
        self.assertLessEqual(
            {monitor_code.OFFSETS[name] for name in ("access_load", "kernel_own", "gate_entry", "sigstack_entry")},
            set(monitor_code.ASSEMBLY),
        )
        self.enter(monitor_code.ASSEMBLY, stress.thinning(), stubs=True)

    @firing.without("gate/rights.inc", "cmp %gs:GS_PKRU, %eax\n        jne gate_tampered", "")
    def test_each_wrpkru(self):
        self.enter_at("wrpkru")

    @firing.without("gate/access.S", "jnz gate_tampered\n        ret", "ret")
    def test_each_xrstor(self):
        self.enter_at("xrstor")

    @firing.without("gate/backend_sud.c", "const uint8_t *selector = &thread_self()->visible.selector;",
                    "const uint8_t *selector = &thread_self()->visible.selector + 1;")
    def test_each_syscall(self):
        self.enter_at("syscall")
