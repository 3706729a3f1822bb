"""The seccomp backend's gadgets, seen from outside: where they lie, when they are wiped, and what a jump gets."""

import array
import collections
import contextlib
import re
import signal
import subprocess
import unittest
from pathlib import Path

import firing
import sandbox

GADGET, WIPED = 0xE3FF050F, 0xCCCCCCCC
SPACE = 1 << 41
THREADS = 256


def mappings(pid):
    """(start, end, permissions, protection key) for each."""
    pattern = r"^(\w+)-(\w+) (\S+) (?:.*\n)+?(?:ProtectionKey: +(\d+)\n)?VmFlags"
    found = re.findall(pattern, Path(f"/proc/{pid}/smaps").read_text(), re.M)
    return [(int(start, 16), int(end, 16), mode, int(key or 0)) for start, end, mode, key in found]


def read(pid, start, end, unit):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        return array.array(unit, memory.read(end - start))


class Program:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.ask("nothing")
        ((self.start, self.end),) = [(start, end) for start, end, mode, _ in mappings(self.pid) if mode == "rwxp"]

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        self.pid = int(self.process.stdout.readline() or 0)

    def live(self):
        """Less the one in which it waits for the next line, if every call is intercepted."""
        call = Path(f"/proc/{self.pid}/syscall")
        sandbox.wait_until(lambda: call.read_text().startswith("0 "), "the program to read")
        reading = int(call.read_text().split()[-1], 16) - 2
        words = read(self.pid, self.start, self.end, "I")
        assert set(words) <= {GADGET, WIPED}
        return {self.start + 4 * slot for slot, word in enumerate(words) if word == GADGET} - {reading}

    def sleep(self, threads):
        """Returns the gadgets that the new threads sleep in."""
        before = self.sleepers()
        self.ask(f"sleep {threads}")
        sandbox.wait_until(lambda: len(self.sleepers()) == len(before) + threads, "the threads to sleep")
        return {int(call[-1], 16) - 2 for tid, call in self.sleepers().items() if tid not in before}

    def sleepers(self):
        calls = {}
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                calls[task.name] = (task / "syscall").read_text().split()
        return {tid: call for tid, call in calls.items() if call[0] == "130"}


@contextlib.contextmanager
def started():
    sandbox.require_private_frames()
    folder = sandbox.temp_folder()
    profile = sandbox.write_profile(folder, "include: base\nlandlock: false\nfiles: {exec: /bin/true}\n")
    command = sandbox.lzbox("--backend", "seccomp", "--profile", profile, sandbox.helper("gadget_user"))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with sandbox.start(command, cwd=folder, text=True, **pipes) as process:
        yield Program(process, folder)


class Gadgets(unittest.TestCase):
    def test_slots_are_spread_evenly(self):
        with started() as program:
            gadgets = program.sleep(THREADS)
            self.assertEqual(program.live(), gadgets)
        self.assertEqual(len(gadgets), THREADS)
        # By page, and by place in a cache line. With 15 degrees of freedom, 80 is passed once in 10^10 runs.
        for bins in ([at >> 12 & 15 for at in gadgets], [at >> 2 & 15 for at in gadgets]):
            counts, expected = collections.Counter(bins), THREADS / 16
            self.assertLess(sum((counts[each] - expected) ** 2 / expected for each in range(16)), 80)

    @firing.without("gate/backend_seccomp.c", "    if (!alone)\n        return;", "    if (!alone || seeded)\n        return;")
    def test_a_child_has_none_of_its_parents_and_draws_others(self):
        with started() as program:
            program.sleep(8)
            program.ask("fork")
            self.assertEqual(program.live(), set())
            in_child = program.sleep(32)
            program.ask("back")
            self.assertLess(len(program.sleep(32) & in_child), 8)

    @firing.without("monitor/dispatch.c", "    tasks_sweep();\n", "")
    def test_calls_that_never_return_leave_none(self):
        with started() as program:
            program.sleep(8)
            program.ask("wake")
            sandbox.wait_until(lambda: len(list(Path(f"/proc/{program.pid}/task").iterdir())) == 1, "the exits")
            program.ask("nothing")
            self.assertEqual(program.live(), set())
            program.ask("spawn")
            self.assertEqual(program.live(), set())

    def expect_killed(self, program, address):
        program.ask(f"jump {address}")
        self.assertEqual(list(program.folder.glob("made")), [])
        self.assertEqual(program.process.wait(sandbox.TIMEOUT), -signal.SIGKILL)
        self.assertRegex(program.process.stderr.read(), r"^lzbox: killed the program .*: it jumped into the monitor\n$")

    def test_a_wrong_guess_ends_the_process(self):
        for offset in (0, 4097, 65535):
            with started() as program:
                self.expect_killed(program, program.start + offset)

    @firing.without("cli/launch/filter.c", "secret != 0 ? 0 : TO(ALLOW, TEST_END)", "TO(ALLOW, TEST_END)")
    def test_a_right_guess_makes_no_call(self):
        with started() as program:
            self.expect_killed(program, program.sleep(1).pop())

    def test_nothing_that_the_program_can_read_holds_a_slot_or_the_secret(self):
        with started() as program:
            program.sleep(4)
            secrets = {int(call[6], 16) >> 32 for call in program.sleepers().values()}
            self.assertEqual(len(secrets - {0}), 1)
            program.ask("wake")  # its signal frames stay on the threads' stacks
            program.sleep(4)
            seen = 0
            for start, end, mode, key in mappings(program.pid):
                hidden = key == 1 if sandbox.KEYS else abs(start - program.start) < SPACE
                if mode.startswith("rw") and not hidden:
                    words = read(program.pid, start, end, "Q")
                    seen += len(words)
                    self.assertEqual([at for at in words if program.start <= at < program.end or at >> 32 in secrets], [])
            self.assertGreater(seen, 0)
