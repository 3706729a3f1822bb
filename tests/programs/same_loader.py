"""An execve notices what has happened to the ELF loader since the calling process was started with it."""

import contextlib
import errno
import os
import re
import shutil
import subprocess
import unittest

import sandbox

KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
SYSTEM_LOADER = "/lib64/ld-linux-x86-64.so.2"

# It waits for a line, and runs itself again; with an argument, as the user of that number.
PROGRAM = r"""
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    if (argv[0][0] == '-')
        return 0;
    dprintf(1, "started\n");
    if (getchar() != '\n' || (argc > 1 && setuid(atoi(argv[1])) != 0))
        return 255;
    execl(argv[0], "-", NULL);
    return errno;
}
"""
OTHER_LOADER = 'void _start(void) { __asm__("syscall" : : "a"(231), "D"(200)); }'


def build(path, source, *options):
    command = [sandbox.require_program("cc"), "-xc", "-", "-o", path, *options]
    subprocess.run(command, input=source, text=True, check=True)


class Cases:
    def setUp(self):
        self.folder = sandbox.temp_folder()
        self.hidden = sandbox.temp_folder()
        self.link, self.loader, self.program = (self.folder / name for name in ("link", "loader", "program"))
        shutil.copy(SYSTEM_LOADER, self.loader)
        self.link.symlink_to("loader")
        build(self.program, PROGRAM, f"-Wl,--dynamic-linker={self.link}")

    def status_after(self, change, *arguments, options=()):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with sandbox.start([*self.prefix(options), self.program, *arguments], **pipes) as process:
            self.assertEqual(process.stdout.readline(), "started\n")
            change()
            process.communicate("\n", timeout=sandbox.TIMEOUT)
        return process.returncode

    def point_at(self, target):
        self.link.unlink()
        self.link.symlink_to(target)

    def test_unchanged(self):
        self.assertEqual(self.status_after(lambda: None), 0)

    def test_link_removed(self):
        self.assertEqual(self.status_after(self.link.unlink), errno.ENOENT)

    def test_link_leads_to_another_loader(self):
        build(self.folder / "other", OTHER_LOADER, "-nostdlib", "-static-pie")
        self.assertEqual(self.status_after(lambda: self.point_at("other")), 200)

    def test_replaced(self):
        build(self.folder / "other", OTHER_LOADER, "-nostdlib", "-static-pie")
        self.assertEqual(self.status_after(lambda: os.rename(self.folder / "other", self.loader)), 200)

    def test_no_longer_executable(self):
        self.assertEqual(self.status_after(lambda: self.loader.chmod(0o644)), errno.EACCES)

    @unittest.skipUnless(sandbox.IS_ROOT, "only root can become another user")
    def test_not_executable_for_the_new_user(self):
        self.loader.chmod(0o744)
        status = self.status_after(lambda: None, sandbox.ordinary_user().pw_uid, options=["--capability", "setuid"])
        self.assertEqual(status, errno.EACCES)

    @unittest.skipUnless(KERNEL >= (6, 8), "the monitor can ask for ETXTBSY only since Linux 6.8")
    def test_writable_and_open_for_writing(self):
        with contextlib.ExitStack() as files:
            status = self.status_after(
                lambda: files.enter_context(open(self.loader, "ab")), options=["--write", self.loader]
            )
        self.assertEqual(status, errno.ETXTBSY)

    def test_overwritten_with_something_else(self):
        def spoil():
            with open(self.loader, "r+b") as file:
                file.write(b"text")

        self.assertEqual(self.status_after(spoil), errno.ELIBBAD)


class Native(Cases, unittest.TestCase):
    def prefix(self, options):
        return []


class Sandboxed(Cases, unittest.TestCase):
    def prefix(self, options):
        return sandbox.lzbox("--exec", self.folder, *options)

    def test_open_for_writing_outside_goes_unnoticed(self):
        with contextlib.ExitStack() as files:
            self.assertEqual(self.status_after(lambda: files.enter_context(open(self.loader, "ab"))), 0)

    def test_moved_to_a_denied_folder(self):
        """The folder moves, so the file keeps its inode and its change time."""
        (self.folder / "inner").mkdir()
        self.loader.rename(self.folder / "inner/loader")
        self.point_at("inner/loader")

        def move():
            (self.folder / "inner").rename(self.hidden / "inner")
            self.point_at(self.hidden / "inner/loader")

        self.assertEqual(self.status_after(move), errno.EACCES)
