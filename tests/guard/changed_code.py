"""Code stays mapped from its file only if no descriptor, layer or image lets the sandbox write that file."""

import os
import socket
import struct
import tempfile
import time
import unittest
from pathlib import Path

import fuse_mirror
import guard_cases
import sandbox
from guard_cases import Family

PAGE = 4096
HEADER = struct.pack("<4s5B7xHHIQQQIHHH6x", b"\x7fELF", 2, 1, 1, 0, 0, 3, 62, 1, 0, 64, 0, 0, 64, 56, 1)
SEGMENT = struct.pack("<IIQQQQQQ", 1, 5, PAGE, PAGE, PAGE, PAGE, PAGE, PAGE)
ELF = (HEADER + SEGMENT).ljust(PAGE, b"\0") + b"\xc3" * PAGE
NOT_ELF = b"\xc3" * 2 * PAGE


def make(path, content=ELF, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(mode)
    return path


def inherit(run, variable, path):
    fd = run.cleanup.enter_context(open(path, "r+b")).fileno()
    run.descriptors.append(fd)
    run.variables[variable] = fd


def send(run, variable, path):
    ours, theirs = map(run.cleanup.enter_context, socket.socketpair())
    with open(path, "r+b") as file:
        socket.send_fds(ours, [b"x"], [file.fileno()])
    run.descriptors.append(theirs.fileno())
    run.variables[variable] = theirs.fileno()


class Settled(Family):
    """The files are older than the sandbox, as installed ones are. Root keeps those in `roots`."""

    program = "changed_code"
    roots = ()

    def new_run(self, path, as_user, cleanup):
        run = super().new_run(path, as_user, cleanup)
        for name in self.roots if sandbox.IS_ROOT else ():
            os.chown(run.folder / name, 0, 0)
        time.sleep(0.02)  # a file with the change time of an inherited one counts as that file
        make(run.folder / "ro/control")
        time.sleep(0.02)
        return run

    def expect_held(self, *names):
        """Rewriting has no part in this."""
        for user, as_user in guard_cases.USERS.items():
            for name, outcome in self.outcomes("trapped", as_user, names).items():
                with self.subTest(name, user=user):
                    self.assertEqual(outcome, "held")


class Descriptors(Settled, unittest.TestCase):
    cases = dict.fromkeys(
        [
            "control",
            "inherited_with_a_second_name",
            "inherited_by_a_name_since_removed",
            "inherited_and_renamed",
            "inherited_and_folder_renamed",
            "received_and_not_elf",
            "received_and_made_elf",
            "received_and_made_elf_by_stores",
            "received_and_mapped_itself",
            "kept_by_a_rule_alone",
        ],
        "held",
    )
    roots = ("ro/second_name", "rw/before", "rw/folder/code", "ro/rewritten")

    def prepare(self, run):
        ro, rw = run.folder / "ro", run.folder / "rw"
        for variable, name in {"LINKED": "second_name", "UNLINKED": "remaining_name"}.items():
            inherit(run, variable, make(ro / variable))
            os.link(ro / variable, ro / name)
        (ro / "UNLINKED").unlink()
        inherit(run, "RENAMED", make(rw / "before"))
        inherit(run, "MOVED", make(rw / "folder/code"))
        self.prepare_received(run)

    def prepare_received(self, run):
        ro = run.folder / "ro"
        send(run, "SCRIPT", make(ro / "script", NOT_ELF))
        send(run, "REWRITTEN", make(ro / "rewritten", NOT_ELF))
        send(run, "ITSELF", make(ro / "itself"))
        send(run, "KEPT", make(run.folder / "rw/kept"))
        run.allow("readonly", "rw/kept")
        memory = Path(run.cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        memory.chmod(0o755)
        (run.folder / "memory").symlink_to(memory)
        send(run, "LOG", make(memory / "log", NOT_ELF, 0o644))
        run.allow("read", memory)


class ManyDescriptors(Settled, unittest.TestCase):
    cases = {"inherited_among_many": "held"}
    roots = ("ro/last_name",)

    def prepare(self, run):
        for number in range(40):
            inherit(run, "LAST", make(run.folder / f"ro/{number}"))
        os.link(run.folder / "ro/39", run.folder / "ro/last_name")


class Overlay(Settled):
    """`mounted` shows the folder `rw/layer`, which the mount's options spell as `spelling`."""

    cases = {"written_under_the_mount": "held"}
    spelling = "$PWD/rw/layer"
    before = after = "true"
    under = "rw/layer/code"

    def prepare(self, run):
        make(run.folder / "rw/layer/code")
        for name in ("mounted", "empty", "inner", "rw/view"):
            (run.folder / name).mkdir()
        (run.folder / "link").symlink_to("rw/layer")
        run.allow("read", "mounted")
        run.variables["UNDER"] = self.under
        mount = f"mount -t overlay -o lowerdir={self.spelling}:$PWD/empty overlay mounted"
        run.mount(f"{self.before} && {mount} && {self.after}")


class RelativeLayer(Overlay, unittest.TestCase):
    spelling = "rw/layer"


class LinkedLayer(Overlay, unittest.TestCase):
    spelling = "$PWD/link"


class RenamedLayer(Overlay, unittest.TestCase):
    after = "mv rw/layer rw/renamed"
    under = "rw/renamed/code"


class LayerWithSecondMount(Overlay, unittest.TestCase):
    before = "mv rw/layer layer && mount --bind layer rw/view"
    spelling = "$PWD/layer"
    under = "rw/view/code"


class LayerOfALayer(Overlay, unittest.TestCase):
    # Overlays stack only two deep, and the test's folder may be on one.
    before = (
        "mount -t tmpfs tmpfs empty && mount -t tmpfs tmpfs rw/view && cp -p rw/layer/code rw/view && sleep 0.02 && "
        "mount -t overlay -o lowerdir=$PWD/rw/view:$PWD/empty overlay inner"
    )
    under = "rw/view/code"
    spelling = "$PWD/inner"


class Image(Settled, unittest.TestCase):
    cases = {"written_in_the_image": "held"}
    point = "mounted"

    def prepare(self, run):
        if not sandbox.IS_ROOT or not os.path.exists("/dev/loop-control"):
            raise unittest.SkipTest("needs root and loop devices")
        self.set_owner(make(run.folder / "contents/code"))
        (run.folder / self.point).mkdir(parents=True)
        mkfs = [sandbox.require_program("mkfs.ext4"), "-q", "-b4096", "-O^has_journal", "-d", "contents"]
        self.assertEqual(sandbox.run([*mkfs, "rw/image", "1M"], cwd=run.folder).returncode, 0)
        # mkfs keeps no fractions of a second, and such a time counts as up to two seconds later.
        age = [sandbox.require_program("debugfs"), "-w", "-R", "set_inode_field code ctime 20200101", "rw/image"]
        self.assertEqual(sandbox.run(age, cwd=run.folder).returncode, 0)
        run.allow("read", self.point)
        run.mount(f"mount -o loop,ro rw/image {self.point}")

    def set_owner(self, path):
        sandbox.give_to_user(path)  # only its owner may page a file out


class MovedImage(Image):
    cases = {"written_in_the_image_of_a_moved_mount": "held"}
    point = "rw/folder/mounted"

    def set_owner(self, path):
        """Root keeps the file, so that its mode forbids writing."""


class Fuse(Settled, unittest.TestCase):
    cases = {"written_under_the_mount": "held"}

    def prepare(self, run):
        if not sandbox.IS_ROOT or "fuse" not in Path("/proc/filesystems").read_text():
            raise unittest.SkipTest("needs root and FUSE")
        make(run.folder / "mounted/code")
        fd, mount = fuse_mirror.start(make(run.folder / "rw/code"), run.cleanup)
        run.descriptors.append(fd)
        run.variables["UNDER"] = "rw/code"
        run.allow("read", "mounted")
        run.mount(f"{mount} mounted/code")
