"""Machines that lack something, played by a seccomp filter that makes one system call fail."""

import os
import unittest

import sandbox
from outer_filter import installer, lacking

STATFS, PRCTL, SECCOMP, MEMFD_CREATE = 137, 157, 317, 319
PKEY_ALLOC, OPENAT2, LANDLOCK_CREATE_RULESET = 330, 437, 444
PR_SET_SYSCALL_USER_DISPATCH = 59


def run_on(machine, *arguments):
    return sandbox.run([sandbox.binary(), *arguments], preexec_fn=installer(machine))


class Machine(unittest.TestCase):
    def test_the_doctors_status_follows_its_lines(self):
        result = run_on([], "--doctor")
        verdicts = [line.split()[0] for line in result.stdout.splitlines()]
        self.assertEqual(len(verdicts), 10)
        self.assertLessEqual(set(verdicts), {"ok", "missing"})
        self.assertEqual(result.returncode, 125 if "missing" in verdicts else 0)

    def test_a_start_and_the_doctor_say_the_same(self):
        for machine, feature, remedy in [
            (lacking(PKEY_ALLOC), "protection keys", "--no-mpk"),
            (lacking(PRCTL, PR_SET_SYSCALL_USER_DISPATCH), "Syscall User Dispatch", "--backend seccomp"),
            (lacking(SECCOMP), "seccomp", "CONFIG_SECCOMP_FILTER"),
            (lacking(OPENAT2), "openat2", "5.6"),
            (lacking(MEMFD_CREATE), "executable memfd", "vm.memfd_noexec"),
            (lacking(STATFS), "/proc", "mount"),
            (lacking(LANDLOCK_CREATE_RULESET), "Landlock", "landlock: false"),
            (lacking(LANDLOCK_CREATE_RULESET), "Landlock network rules", "landlock: false"),
            (lacking(LANDLOCK_CREATE_RULESET), "Landlock signal scope", "signal_outside: true"),
        ]:
            with self.subTest(feature):
                doctor = run_on(machine, "--doctor")
                [line] = [line for line in doctor.stdout.splitlines() if line.startswith(f"missing {feature}:")]
                self.assertIn(remedy, line)
                start = run_on(machine, *(["--no-mpk"] if "Landlock" in feature else []), "echo", "ran")
                self.assertEqual((doctor.returncode, start.returncode, start.stdout), (125, 125, ""))
                self.assertIn(f"lzbox: {line}\n", start.stderr)

    def test_what_keeps_secrets_in_registers_needs_private_frames(self):
        if not sandbox.KEYS:
            self.skipTest("without keys no frame is private")
        old = {**os.environ, "LZBOX_FORCE_OLD_KERNEL": "1"}
        folder = sandbox.temp_folder()
        domain = f"domains: {{vault: {{library: {sandbox.BUILD / 'tests/guard/vault.so'}}}}}"
        for options in (["--backend", "seccomp"], ["--profile", sandbox.write_profile(folder, domain)]):
            with self.subTest(options):
                result = sandbox.run([sandbox.binary(), *options, "echo", "ran"], env=old)
                self.assertEqual((result.returncode, result.stdout), (125, ""))
                self.assertRegex(result.stderr, "missing signals on a key-protected stack: .*secrets in registers.*6.12")
        self.assertEqual(sandbox.run([sandbox.binary(), "echo", "ran"], env=old).stdout, "ran\n")

    def test_the_procfs_of_another_pid_namespace_is_refused(self):
        unshare = [sandbox.require_program("unshare"), "--pid", *([] if sandbox.IS_ROOT else ["--map-root-user"])]
        if sandbox.run([*unshare, "--fork", "--mount-proc", "true"]).returncode != 0:
            self.skipTest("this user cannot make a PID namespace")
        command = sandbox.lzbox("--exec", "/usr/bin", "sh", "-c", "/usr/bin/echo ran; :")
        for options in (["--fork"], []):
            with self.subTest(options):
                result = sandbox.run([*unshare, *options, *command])
                self.assertEqual((result.returncode, result.stdout), (125, ""))
                self.assertIn("lzbox: missing /proc: ", result.stderr)
        self.assertEqual(sandbox.run([*unshare, "--fork", "--mount-proc", *command]).stdout, "ran\n")

    def test_the_seccomp_backend_needs_no_dispatch(self):
        machine = lacking(PRCTL, PR_SET_SYSCALL_USER_DISPATCH)
        result = run_on(machine, *sandbox.OPTIONS, "--backend", "seccomp", "sh", "-c", "echo ran; : </etc/shadow")
        self.assertEqual(result.stdout, "ran\n")
        self.assertRegex(result.stderr, r"\Alzbox: denied read /etc/shadow ")

    def test_only_what_the_run_needs_is_asked_for_and_the_remedies_work(self):
        machine = lacking(PKEY_ALLOC) + lacking(LANDLOCK_CREATE_RULESET)
        folder = sandbox.temp_folder()
        profile = sandbox.write_profile(folder, "include: base\nlandlock: false\n")
        result = run_on(machine, "--no-mpk", "--profile", profile, "echo", "ran")
        self.assertRegex(result.stderr, r"\Alzbox: missing Landlock signal scope: [^\n]*\n\Z")

        sandbox.write_profile(folder, "include: base\nlandlock: false\nsignal_outside: true\n")
        result = run_on(machine, "--no-mpk", "--profile", profile, "echo", "ran")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "ran\n", ""))
