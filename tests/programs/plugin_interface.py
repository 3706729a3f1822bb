"""What version 2 of the plugins' interface adds, and what becomes of a plugin's faults and raw calls."""

import errno
import os
import re
import signal
import unittest

import plugins
import sandbox

OBSERVER = plugins.built("observer")
FRAME = """#include <lzbox/plugin.h>
int *volatile nowhere;
volatile int zero;
void *memset(void *, int, size_t);
static enum lz_verdict before(struct lz_call *call) { %s; return LZ_CONTINUE; }
static void event(enum lz_event what, int32_t value) { %s; }
const struct lz_plugin lz_plugin = {LZ_PLUGIN_VERSION, .calls = "getppid", .before = before, .event = event};
"""


class Observed(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()

    def play(self, scene, settings="", *options, plugin=OBSERVER, status=0):
        command = sandbox.lzbox("--plugin", f"{plugin}{settings}", *options, sandbox.helper("observed"), scene)
        result = sandbox.run(command, cwd=self.folder)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stdout, [line.removeprefix("lzbox: observer.so: ") for line in result.stderr.splitlines()]


class Interface(Observed):
    def test_names_and_buffers(self):
        self.assertEqual(
            self.play("buffers", ",calls=socketpair+readv")[1],
            ["socketpair, kinds 1115, flags 0", "out 3 FD_PAIR 8"]
            + ["readv, kinds 2510, flags 0", "in 1 IOVEC 32 pointers", "out 1 BYTES 2", "out 1 BYTES 3"],
        )

    def test_the_path_that_the_profile_was_asked_about(self):
        real = self.folder / "real"
        real.mkdir()
        (real / "file").touch()
        (self.folder / "link").symlink_to("real")
        lines = self.play("paths", ",calls=open+rename", "--write", real)[1]
        seen = [line.removeprefix("path ") for line in lines if line.startswith("path ")]
        self.assertEqual(seen, [f"{real}/file", f"{real}/file", f"{real}/other"])

    def test_thread_ids_are_stable_and_last_across_execve(self):
        lines = self.play("life", ",life=1")[1]
        self.assertEqual(self.play("life", ",life=1")[1], lines)
        ids = [line.split()[1] for line in lines if line.startswith("born ")]
        self.assertEqual(len({"0", *ids}), 4)
        self.assertEqual(lines[0], f"start {sandbox.helper('observed')} 0, 2 arguments, page 4096")
        again = f"/proc/self/exe {ids[2]}"
        self.assertEqual(lines[4:], [f"exec {again}", f"start {again}, 2 arguments, page 4096"])

    def test_memory_is_shared_across_execve_and_sandboxes(self):
        self.assertEqual([self.play("life")[0] for _ in range(2)], ["1\n", "1\n"])
        self.assertEqual([self.play("life", ",shared=words")[0] for _ in range(2)], ["1\n", "2\n"])

    def test_the_shared_file_may_have_no_name(self):
        with os.fdopen(os.memfd_create("words"), "rb") as memory:
            self.play("count", f",shared=/proc/{os.getpid()}/fd/{memory.fileno()}")
            self.assertEqual(memory.read(1), b"\1")

    def test_a_wait_ends_with_a_change_a_time_or_the_peer(self):
        self.assertEqual(self.play("waits")[0], f"0 {-errno.ETIMEDOUT} {-errno.ESRCH} 0\n")

    def test_a_child_gets_a_copy_of_the_descriptors(self):
        self.play("files", ",file=own")
        self.assertEqual((self.folder / "own").read_text(), "wwwe")

    def test_signals_are_held_dropped_and_injected(self):
        output, lines = self.play("signals", ",calls=getppid+tkill", status=7)
        self.assertEqual((output, lines[-1]), ("0 1 77 1 3 4242\n", "interrupted"))

    def test_a_functions_return_also_after_a_tail_call_or_a_longjmp(self):
        self.assertEqual(self.play("returns", ",functions=doubled+tail+leaps")[0], "3006 9010\n")


class Faults(Observed):
    def test_a_fault_names_the_plugin_and_the_address(self):
        for in_call, in_event, name in [
            ("*nowhere = 1", "", "SIGSEGV at mine.so+"),
            ("", "if (what == LZ_EXIT) *nowhere = 1", "SIGSEGV at mine.so+"),
            ('__asm__("sub $0x200000, %rsp; push %rax")', "", "SIGSEGV at mine.so+"),
            ("__builtin_trap()", "", "SIGILL at mine.so+"),
            ("call->result = call->number / zero", "", "SIGFPE at mine.so+"),
            ("memset(nowhere, 1, zero + 1)", "", "SIGSEGV at "),
        ]:
            with self.subTest(in_call + in_event):
                lines = self.play(
                    "count", plugin=plugins.compiled(FRAME % (in_call, in_event)), status=-signal.SIGKILL
                )[1]
                self.assertRegex(lines[0], rf"in the plugin mine.so, {re.escape(name)}0x\w+, for the address 0x")

    def test_a_raw_syscall_is_an_own_call(self):
        raw = """
            long pid = 39, opened = 2;
            __asm__ volatile("syscall" : "+a"(pid) : : "rcx", "r11");
            __asm__ volatile("syscall" : "+a"(opened) : "D"("/"), "S"(0) : "rcx", "r11");
            lz_log("%d %d", pid == lz_own_call(39, LZ_ARGS(0)), (int)opened)"""
        for options in [], ["--intercept", "all"]:
            lines = self.play("tour", "", *options, plugin=plugins.compiled(FRAME % (raw, "")))[1]
            self.assertEqual(lines, [f"lzbox: mine.so: 1 {-errno.EPERM}"] * 5)

    def test_landlock_restrict_self_is_an_own_call(self):
        """Without a ruleset it fails, but with an error of the kernel's."""
        call = 'lz_log("%d", (int)lz_own_call(446, LZ_ARGS((uint64_t)-1)))'
        lines = self.play("tour", plugin=plugins.compiled(FRAME % (call, "")))[1]
        self.assertIn(-int(lines[0].split()[-1]), (errno.EBADF, errno.ENOSYS, errno.EOPNOTSUPP))

    def test_one_that_cannot_be_replaced_is_refused(self):
        cramped = '__asm__("jmp 1f; jmp 2f; 1: syscall; 2:")'
        lines = self.play("tour", plugin=plugins.compiled(FRAME % (cramped, "")), status=125)[1]
        self.assertIn("cannot be replaced; use lz_own_call", lines[0])

    def test_all_missing_symbols_are_listed(self):
        uses = "void first(void), second(void), third(void); first(); second(); third()"
        lines = self.play("tour", plugin=plugins.compiled(FRAME % (uses, "")), status=125)[1]
        self.assertEqual(sorted(re.findall(r"'(\w+)'", lines[0])), ["first", "second", "third"])
