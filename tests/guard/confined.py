"""A hostile confined domain gains nothing against the program, another domain or the monitor."""

import json
import shutil
import subprocess
import unittest

import firing
import monitor_code
import sandbox
import stress
from monitor_code import OFFSETS

stress.require_keys()
sandbox.require_private_frames()


class Confined(unittest.TestCase):
    profile = "./profile.yaml"

    @classmethod
    def setUpClass(cls):
        cls.folder = sandbox.temp_folder()
        shutil.copy(sandbox.helper("intruder.so"), cls.folder)
        stress.secret_in(cls.folder)
        (cls.folder / "allowed").write_text("allowed")
        (cls.folder / "link").symlink_to("secret")
        confined = {"library": "intruder.so", "confined": True}
        domains = {
            "cell": {**confined, "files": {"read": ["allowed", "/proc"]}, "network": {"bind": "tcp:127.0.0.1:0"}},
            "next": {**confined, "syscalls": {"deny": ["write"]}},
            "writer": {**confined, "syscalls": {"deny": ["sendto", "sendmsg"]}},
            "timed": {**confined, "time_limit": 0.5 if stress.EMULATED else 0.02},
            "vault": {"library": "intruder.so"},
        }
        profile = {"include": "base", "files": {"read": [".", "/proc"]}, "domains": domains}
        sandbox.write_profile(cls.folder, json.dumps(profile))
        sandbox.write_profile(cls.folder, json.dumps({**profile, "domains": {"cell": domains["cell"]}}), "cell.yaml")

    def command(self, program, case, *options):
        return sandbox.lzbox("--profile", self.profile, *options, "--", sandbox.helper(program), case)

    def expect_done(self, case, *options):
        result = sandbox.run(self.command("confined_walls", case, *options), cwd=self.folder)
        self.assertEqual((result.returncode, result.stdout), (0, "done\n"), result.stderr)
        return result.stderr

    def at_gate(self, case, offsets, tracer=()):
        command = [*tracer, *self.command("confined_gate_static", case, "--quiet")]
        result = sandbox.run(command, cwd=self.folder, input=monitor_code.as_input(offsets), stderr=subprocess.STDOUT)
        self.assertEqual((result.returncode, result.stdout[-5:]), (0, "done\n"), result.stdout[-400:])
        return result.stdout

    def test_exchange_areas_and_six_arguments(self):
        self.expect_done("exchange")

    @firing.without(
        "gate/thread.c",
        "keys_protect(visible, PAGE, PROT_READ | PROT_WRITE, KEY_VISIBLE)",
        "keys_protect(visible, PAGE, PROT_READ | PROT_WRITE, KEY_COMMON)",
    )
    def test_loads_and_stores(self):
        self.expect_done("loads_and_stores")

    @firing.without(
        "gate/domain_switch.S",
        "        scrub_vectors domain_switch_confine_avx512\n",
        "label domain_switch_confine_avx512\n",
    )
    def test_it_sees_no_register_of_the_callers(self):
        self.expect_done("registers")

    @firing.without("gate/domain_switch.S", "test $BLOCKABLE_FAULTS, %edx", "test $0, %edx")
    def test_faults_end_only_the_call(self):
        said = self.expect_done("mishaps")
        self.assertRegex(
            said, "after signal 8 at offset 0x[0-9a-f]+ in the domain cell .*: the call ends with an error"
        )

    @firing.without("sigstack/domain_switch.c", "    registers->rax = registers->rcx = registers->rdx = 0;\n", "")
    def test_it_sees_no_register_of_another_domains(self):
        self.expect_done("registers_of_another_domain")

    def test_reset(self):
        self.expect_done("reset")

    def test_time_limit(self):
        self.expect_done("time_limit")

    def test_pointers_in_calls(self):
        self.expect_done("pointers_in_calls")

    def test_pointers_in_calls_wake_no_futex_of_the_programs(self):
        self.expect_done("futexes")

    def test_no_descriptor_is_reached_as_a_clock(self):
        self.expect_done("clocks")

    def test_a_write_to_a_socket_is_a_write(self):
        self.expect_done("writes_to_sockets")

    def test_nothing_in_proc_is_opened_whatever_the_rules(self):
        self.expect_done("files_in_proc", "--permissive")

    @firing.without("monitor/domains/confined.c", "descriptors_revoke(first, first);", "(void)first;")
    def test_descriptors(self):
        self.expect_done("descriptors")

    @firing.without("monitor/paths/walk.c", "if (thread_is_confined())", "if (false)")
    def test_no_descriptor_is_reached_through_proc(self):
        self.expect_done("links_in_proc")
        self.expect_done("links_in_proc", "--permissive")

    @firing.without("monitor/domains/descriptors.c", "if (word >= ONE_USER || !atomic", "if (!atomic")
    def test_no_descriptor_is_closed_while_in_use(self):
        self.expect_done("close_while_in_use")

    @firing.without(
        "monitor/domains/confined.c",
        "if (!is_harmless(call))",
        "if (!is_harmless(call) && call->number != SYS_mprotect)",
    )
    def test_memory_calls_and_others(self):
        self.expect_done("other_calls")
        self.expect_done("other_calls", "--permissive")

    @firing.without("cli/launch/filter.c", "request->domains.confined != 0 ||", "")
    def test_jumps_into_the_programs_code(self):
        self.profile = "./cell.yaml"  # another domain's rule against `write` would take that call to the gate anyway
        self.expect_done("programs_code")

    @firing.without("gate/domain_switch.S", "jz domain_switch_trusted", "jmp domain_switch_trusted")
    def test_forged_returns(self):
        self.at_gate("returns", [OFFSETS["domain_switch_leave"]])

    def test_jumps_into_the_monitor(self):
        named = [offset for name, offset in OFFSETS.items() if name.startswith(("wrpkru_", "xrstor_", "syscall_"))]
        offsets = [*(at for at in named if at in monitor_code.ASSEMBLY), *monitor_code.CROSSING[:: stress.thinning()]]
        seen = stress.counts(self.at_gate("jumps", offsets))
        self.assertGreater(seen["ended"], 20 * seen["killed"])

    @firing.without("sigstack/domain_switch.c", "registers->rip = (uint64_t)domain_switch_ask;", "(void)0;")
    def test_signal_at_every_instruction(self):
        offsets = [offset for offset in monitor_code.instructions() if offset in monitor_code.CROSSING]
        output = self.at_gate("signals", offsets, [sandbox.helper("interrupter"), "--clobbers"])
        reached = {int(word) for word in output.split() if word.isdigit()}
        missed = [monitor_code.name_of(at) for at in offsets if at not in reached and not monitor_code.is_avx512(at)]
        # Only a thread's first call is stuck, and six instructions clear unusual flags or x87 exceptions.
        self.assertLessEqual(len(missed), 7, missed)
