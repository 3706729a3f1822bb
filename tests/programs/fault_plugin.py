"""The plugin `fault` gives only what the kernel could, can start at main, and logs what it does."""

import re
import unittest

import sandbox

PROBE = r"""
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
static int error_of(long result) { return result < 0 ? errno : 0; }
int main(int argc, char **argv)
{
    const long start = syscall(SYS_brk, 0);
    int status = argc != 2 || argv[1][0] != 'x';
    status |= (syscall(SYS_brk, start + 8192) != start) << 1;
    status |= (error_of(open("/dev/null", O_RDONLY)) != EMFILE || error_of(write(1, "", 0)) != ENOSPC) << 2;
    status |= (error_of((long)mmap(0, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) != ENOMEM) << 3;
    status |= (error_of(close(0)) != EIO || error_of(fcntl(0, F_GETFD)) != EBADF) << 4;
    status |= (getpid() < 0 || error_of(syscall(SYS_futex, &status, 1, 1)) != 0) << 5;
    _exit(status);
}
"""
FAULTS = ["2: brk: ENOMEM", "3: openat /dev/null: EMFILE", "4: write: ENOSPC", "5: mmap: ENOMEM", "6: close: EIO"]


class Fault(unittest.TestCase):
    def probe(self, settings, *flags):
        folder = sandbox.temp_folder()
        built = sandbox.run(["cc", "-o", "probe", *flags, "-x", "c", "-"], input=PROBE, cwd=folder)
        self.assertEqual(built.returncode, 0, built.stderr)
        result = sandbox.run(
            sandbox.lzbox("--plugin", f"fault,calls=all,from=main{settings}", "./probe", "x"), cwd=folder
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return folder, result.stderr

    def test_every_call_from_main_on(self):
        for flags in ["-s"], ["-static"]:
            with self.subTest(flags):
                self.assertEqual(
                    re.findall(r"(?m)^lzbox: fault: tid \d+, call (.*)$", self.probe("", *flags)[1]), FAULTS
                )

    def test_the_log_goes_to_a_file_or_nowhere(self):
        folder, errors = self.probe(",log=faults")
        self.assertEqual((errors, re.findall(r"call (.*)", (folder / "faults").read_text())), ("", FAULTS))
        self.assertEqual(self.probe(",quiet=1")[1], "")

    def test_the_campaign(self):
        sandbox.require_real_processor()
        command = [sandbox.SOURCE / "scripts/fault-campaign", "--lzbox", sandbox.binary(), "--seeds", "1"]
        result = sandbox.run(command, env={"LZBOX_OPTIONS": " ".join(sandbox.OPTIONS)})
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        rows = [line.split() for line in result.stdout.splitlines()[1:11]]
        self.assertEqual([sum(map(int, row[2:])) for row in rows], [6] * 10)
        self.assertNotIn("0", [row[1] for row in rows])
