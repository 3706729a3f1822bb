"""A call into a domain behaves as docs/domains.md says, and nothing else reaches the domain's memory."""

import shutil
import signal
import unittest

import firing
import plugins
import sandbox
import stress
import vault

stress.require_keys()
sandbox.require_private_frames()

CALLS = """arguments programs_memory secrets after_exec heap system_calls nested signal_is_held blocking_call
           threads cancellation forked controls trap_flag jump_from_handler""".split()
PLACES = {"secret": 0, "data": 1, "heap": 2, "stack": 3}
USERS = {sandbox.IS_ROOT} if stress.EMULATED else {False, sandbox.IS_ROOT}
FAULT = "a fault inside a domain"


class Domains(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = vault.folder()

    def runs(self, *words, options=()):
        command = vault.command(*words, options=options)
        return [sandbox.run(command, cwd=self.folder, as_user=user) for user in USERS]

    def expect_done(self, *words, options=()):
        with self.subTest(words):
            for result in self.runs(*words, options=options):
                self.assertEqual((result.returncode, result.stdout), (0, "done\n"), result.stderr)

    def expect_killed(self, why, *words):
        with self.subTest(words):
            for result in self.runs("domain_walls", *words):
                self.assertEqual((result.returncode, result.stdout), (-signal.SIGKILL, ""), result.stderr)
                self.assertRegex(result.stderr, f"^lzbox: killed the program .*: {why}")

    def test_calls(self):
        for case in CALLS:
            self.expect_done("domain_calls", case)

    @firing.without("monitor/calls/signals.c", "if (thread_self()->domain != 0)", "if (false)")
    def test_a_domain_cannot_unblock_a_signal(self):
        self.expect_done("domain_calls", "waits_under_mask")

    def test_a_crossing_makes_no_system_call(self):
        result = sandbox.run([sandbox.helper("count_stops"), *vault.command("domain_calls", "many_calls")], cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        # Those of the start, against 100,000 crossings.
        self.assertIn(stress.counts(result.stdout)["stops"], range(100, 10000))

    def test_a_plugin_is_told_the_domain(self):
        plugin = shutil.copy(plugins.built("by_domain"), self.folder)
        self.expect_done("domain_calls", "under_plugin", options=["--plugin", plugin])

    def test_calls_with_all_intercepted(self):
        for case in ("signal_is_held", "blocking_call", "threads"):
            self.expect_done("domain_calls", case, options=["--intercept", "all"])

    def test_outside_lzbox(self):
        self.assertEqual(sandbox.run([sandbox.helper("domain_calls"), "outside_lzbox"]).stdout, "done\n")

    @firing.without("abi/domain_table.h", "~(UINT32_C(3) << 2 * domain_key(domain))", "~(UINT32_C(0x3f) << 2 * domain_key(domain) >> 2 & ~0x3fU)")
    def test_one_domain_against_another(self):
        for place in PLACES.values():
            self.expect_killed(FAULT, "other_loads", place)
            self.expect_killed(FAULT, "other_stores", place)

    @firing.without("monitor/domains/domain.c", "space_map(fence, whole, key)", "space_map(fence, whole, 0 * key)")
    def test_program_against_a_domain(self):
        for place in PLACES.values():
            for case in ("loads_and_stores", "memory_calls", "pointers_in_calls"):
                self.expect_done("domain_walls", case, place)
        self.expect_killed("it jumped into the monitor", "jump_into_code")

    def test_domain_against_the_monitor(self):
        self.expect_killed(FAULT, "loads_monitor")
        self.expect_killed(FAULT, "stores_selector")

    def test_faults_reach_no_handler(self):
        self.expect_killed(FAULT, "fault_with_handler")
        self.expect_killed(FAULT, "stack_overflow")

    def test_the_programs_ways_into_the_monitor_are_closed(self):
        self.expect_killed("a domain used the syscall instruction", "mediated_instruction")
        self.expect_killed(FAULT, "rewritten_site")

    def test_forged_handles(self):
        self.expect_done("domain_walls", "forged_handles")

    @firing.without("gate/domain_switch.S", "        vzeroall\n", "")
    def test_registers_carry_only_the_result(self):
        self.expect_done("domain_walls", "registers")

    @firing.without("monitor/calls/robust.c", " && settings.domains == NULL", "")
    def test_no_robust_list_is_walked_with_a_domains_rights(self):
        self.expect_done("domain_walls", "robust_list")

    def test_its_files_are_protected(self):
        self.expect_done("domain_walls", "secret_file")
        self.expect_done("domain_walls", "secret_file", options=["--permissive"])
