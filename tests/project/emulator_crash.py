"""scripts/in-vm starts again after the emulator's own crash, and after no other. A script plays QEMU."""

import os
import unittest

import sandbox

STALE = "[   96.5] Oops: int3: 0000 [#1] PREEMPT SMP NOPTI"
OTHER = "[   96.5] Oops: general protection fault"
QEMU = """#!/bin/sh
for word; do
    case $word in
    file:*/status) status=${word#file:} ;;
    file:*/console) console=${word#file:} ;;
    esac
done
echo boot
echo >>"$0.boots"
if [ "$(wc -l <"$0.boots")" -gt "$CRASHES" ]; then echo 7; fi >"$status"
echo "$LAST_WORDS" >"$console"
"""


class EmulatorCrash(unittest.TestCase):
    def outcome(self, crashes, last_words):
        """The exit status, and the number of boots."""
        for program in ("cpio", "xz", "busybox"):
            sandbox.require_program(program)
        folder = sandbox.temp_folder()
        (folder / "lzbox/kernel/modules").mkdir(parents=True)
        (folder / "lzbox/kernel/modules/none.ko").touch()
        (folder / "qemu-system-x86_64").write_text(QEMU)
        (folder / "qemu-system-x86_64").chmod(0o755)
        variables = {"PATH": f"{folder}:{os.defpath}", "HOME": "/", "XDG_CACHE_HOME": folder, "LZBOX_VM_KERNEL": "kernel"}
        variables |= {"CRASHES": str(crashes), "LAST_WORDS": last_words}
        result = sandbox.run([sandbox.SOURCE / "scripts/in-vm", "true"], env=variables)
        return result.returncode, result.stdout.split().count("boot")

    def test_stale_code_gets_another_boot(self):
        self.assertEqual(self.outcome(1, STALE), (7, 2))

    def test_not_for_ever(self):
        self.assertEqual(self.outcome(100, STALE), (125, 4))

    def test_any_other_crash_is_a_failure(self):
        self.assertEqual(self.outcome(1, OTHER), (125, 1))
