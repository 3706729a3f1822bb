"""A hot site stops trapping, whoever compiled it. strace counts SIGSYS from outside."""

import unittest

import compilers
import sandbox
import unconfined

sandbox.require_real_processor()

CALLS = 500
# A site is rewritten after 8 trapped calls, and the loader has sites of its own. musl's library is its loader,
# whose sites wait for 24 calls more.
FEW = 40


class HotSites(unittest.TestCase):
    def count_traps(self, path, command, call="close", outer=()):
        trace = sandbox.temp_folder() / "trace"
        strace = [sandbox.require_program("strace"), "-f", "-o", trace, "--trace=none", "--signal=SIGSYS"]
        result = sandbox.run([*outer, *strace, *unconfined.prefix(path), *command, CALLS])
        self.assertEqual(result.returncode, 0, result.stderr)
        return trace.read_text().count(f"si_syscall=__NR_{call},")

    def expect_rewritten(self, *command):
        self.assertGreaterEqual(self.count_traps("trapped", command), CALLS)
        self.assertLess(self.count_traps("rewritten", command), FEW)

    @staticmethod
    def setting(option):
        script = f"from socket import *; s = socket(); [s.setsockopt({option}, 0) for _ in range({CALLS})]"
        return ["/usr/bin/python3", "-ISc", script]

    def test_a_server_that_corks_each_answer(self):
        sandbox.require_free_calls()
        for option in "SOL_TCP, TCP_CORK", "SOL_TCP, TCP_NODELAY":
            self.assertEqual(self.count_traps("trapped", self.setting(option), "setsockopt"), 0)

    def test_a_server_that_sets_another_option_each_time(self):
        command = self.setting("SOL_SOCKET, SO_KEEPALIVE")
        self.assertEqual(self.count_traps("trapped", command, "setsockopt"), CALLS)
        self.assertLess(self.count_traps("rewritten", command, "setsockopt"), FEW)

    def test_glibc(self):
        self.expect_rewritten(sandbox.helper("hot_calls"), "libc")

    def test_dynamic_musl(self):
        self.expect_rewritten(compilers.musl("hot_calls.c"), "libc")

    def test_mappings_that_begin_close_to_the_stack(self):
        """musl's site can only jump upwards. One start in a hundred has this layout by chance."""
        command = [compilers.musl("hot_calls.c"), "libc"]
        for outer in (["setarch", "--addr-no-randomize"], ["sh", "-c", 'ulimit -s "$(ulimit -Hs)" && exec "$@"', "sh"]):
            with self.subTest(outer[0]):
                self.assertLess(self.count_traps("rewritten", command, outer=outer), FEW)

    def test_static_musl(self):
        self.expect_rewritten(compilers.musl("hot_calls.c", "-static"), "libc")

    def test_go(self):
        self.expect_rewritten(compilers.go("hot_calls.go"))

    def test_generated_code(self):
        self.expect_rewritten(sandbox.helper("hot_calls"), "generated")

    def test_generated_code_that_stays_writable(self):
        self.expect_rewritten(sandbox.helper("hot_calls"), "writable")
