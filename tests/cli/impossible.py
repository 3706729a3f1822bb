"""What cannot work under lzbox gets one line that names the cause and the way round it."""

import os
import re
import resource
import struct

import probe
import sandbox

KIB = 1024
RUN_ANYTHING = ["--exec", "/usr", "--exec", "."]


def program_of_32_bits():
    """An i386 ELF file that exits with 0."""
    base, code = 0x8048000, bytes.fromhex("b801000000 31db cd80")
    header = struct.pack("<16sHHIIIIIHHHHHH", b"\x7fELF\1\1\1", 2, 3, 1, base + 84, 52, 0, 0, 52, 32, 1, 0, 0, 0)
    return header + struct.pack("<8I", 1, 0, base, base, 84 + len(code), 84 + len(code), 5, 4096) + code


class Case(probe.Case):
    def expect_line(self, result, pattern, status=None):
        """Returns the match. The program may complain too, but lzbox has only this to say."""
        lines = set(re.sub(r"pid \d+", "pid", line) for line in re.findall("^lzbox: .*", result.stderr, re.MULTILINE))
        self.assertEqual(len(lines), 1, result)
        self.assertRegex(line := lines.pop(), pattern)
        self.assertEqual(result.returncode, status or result.returncode or "a failure", result.stderr)
        return re.search(pattern, line)


class Programs(Case):
    def test_leak_sanitizer_and_the_way_round(self):
        sandbox.require_real_processor()
        compiler = [sandbox.require_program("gcc"), "-fsanitize=address", "-xc", "-", "-o", self.folder / "checked"]
        self.assertEqual(sandbox.run(compiler, input="int main(void) { return 0; }").returncode, 0)
        for options in [], ["--read", "/proc"]:
            advice = self.expect_line(self.lzbox(*options, "./checked"), r"LeakSanitizer.* (--env) (\S+)")
            result = self.lzbox(*options, *advice.groups(), "./checked")
            self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_debugger(self):
        result = self.lzbox(*RUN_ANYTHING, "--read", "/proc", sandbox.require_program("strace"), "true")
        self.expect_line(result, "refused ptrace .*debugger.* from outside")

    def test_valgrind_inside(self):
        sandbox.require_real_processor()
        result = sandbox.run(sandbox.lzbox("--profile", "unconfined", sandbox.require_program("valgrind"), "true"))
        self.expect_line(result, "valgrind cannot run .* without lzbox")

    def test_valgrind_outside(self):
        sandbox.require_real_processor()
        result = sandbox.run([sandbox.require_program("valgrind"), "--tool=none", *sandbox.lzbox("true")])
        self.expect_line(result, "under valgrind.* without lzbox", 125)

    def test_a_32_bit_program(self):
        (self.folder / "old").write_bytes(program_of_32_bits())
        (self.folder / "old").chmod(0o755)
        self.expect_line(self.lzbox("./old"), "cannot run ./old: .*32-bit.*64-bit", 126)
        result = self.lzbox(*RUN_ANYTHING, "sh", "-c", "./old")
        self.expect_line(result, f"refused exec {self.folder}/old .*32-bit.*64-bit", 126)

    def test_lzbox_inside_lzbox(self):
        for words in ["true"], ["--no-mpk", "--backend", "seccomp", "true"], ["--doctor"]:
            self.expect_line(self.lzbox(sandbox.binary(), *words), "inside another lzbox.* outside", 125)

    def test_lzbox_can_still_check_a_profile_inside(self):
        self.assertEqual(self.lzbox("--read", ".", sandbox.binary(), "--profile", "p.yaml", "--check").returncode, 0)


class Limits(Case):
    def limited(self, which, kib, *options):
        limit = (kib * KIB, kib * KIB)
        return self.lzbox(*options, "/bin/true", env={}, preexec_fn=lambda: resource.setrlimit(which, limit))

    def test_the_advised_limit_is_enough(self):
        low = [(resource.RLIMIT_FSIZE, "-f", 100), (resource.RLIMIT_DATA, "-d", 2000), (resource.RLIMIT_AS, "-v", 6000)]
        for which, option, kib in low:
            with self.subTest(option):
                pattern = rf"\(ulimit {option}\) is {kib} KiB, too low .* raise it to (\d+) KiB"
                advised = int(self.expect_line(self.limited(which, kib), pattern, 125)[1])
                result = self.limited(which, advised)
                self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_the_stack(self):
        # With much less, the ELF loader itself may run out of stack, wherever the kernel has happened to put it.
        self.expect_line(self.limited(resource.RLIMIT_STACK, 24), r"\(ulimit -s\) is too low .* 64 KiB", 125)
        self.assertEqual(self.limited(resource.RLIMIT_STACK, 64).returncode, 0)

    def test_the_least_stack_that_it_accepts(self):
        """The kernel moves the stack by up to 8 KiB at random, so one start shows little."""
        sandbox.require_real_processor()
        deepest = {("--audit", "audit.json"): 0, ("--learn", "learned.yaml"): 0, ("--capability", "setiud"): 125}
        for options, status in deepest.items():
            statuses = {self.limited(resource.RLIMIT_STACK, 61, *options).returncode for _ in range(50)}
            self.assertEqual(statuses, {status}, options)

    def test_no_limit_kills_it_silently(self):
        """Each range starts where the kernel can load the command at all."""
        sandbox.require_real_processor()
        ranges = {resource.RLIMIT_FSIZE: range(0, 2000, 100), resource.RLIMIT_DATA: range(1000, 6000, 100)}
        for which, limits in {**ranges, resource.RLIMIT_AS: range(5000, 10000, 200)}.items():
            for kib in limits:
                with self.subTest(which, kib=kib):
                    result = self.limited(which, kib)
                    self.assertTrue(result.returncode == 0 or (result.returncode > 0 and result.stderr), result)

    def test_a_limit_that_only_the_supervisor_exceeds(self):
        limit = (2000 * KIB, 2000 * KIB)
        result = self.lzbox("--trace", "true", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
        self.assertEqual(result.returncode, 125)
        self.assertRegex(result.stderr, r"(?m)^lzbox: .*raise .*\(ulimit -f\)")

    def test_a_limit_of_the_profile(self):
        self.profile = "limits: {memory: 1M}\n"
        self.expect_line(self.lzbox("true"), "p.yaml:2: the limit on address space .* is 1024 KiB, too low", 125)

    def test_a_limit_that_the_program_sets_before_an_execve(self):
        for option in "-d", "-v":
            result = self.lzbox(*RUN_ANYTHING, "sh", "-c", f"ulimit {option} 500; exec true", env={"PATH": os.defpath})
            self.expect_line(result, rf"refused execve .*\(ulimit {option}\) below \d+ KiB.* raise it", 126)
