"""The rules hold for the host's name of a file, however the program comes by it."""

import firing
import probe
import sandbox

DESCEND = "[os.chdir(name) for name in %r] and None"
OPENAT2 = """(lambda fd: os.read(fd, 99).decode() if fd >= 0 else errno.errorcode[ctypes.get_errno()])(
    ctypes.CDLL(None, use_errno=True).syscall(437, os.open(%r, os.O_PATH), %r, (ctypes.c_uint64 * 3)(0, 0, %d),
    ctypes.c_long(24)))"""
BENEATH, IN_ROOT = 8, 16


class NameMap(probe.Case):
    @firing.without("policy/path.c", "if (parts[i].count > (*part == '*') &&", "if (false &&")
    def test_a_pattern_holds_past_path_max(self):
        self.profile = "landlock: false\nfiles: {write: w, deny: ['**/.git', '**/a/*/b']}\n"
        self.make("w/keep")
        self.addCleanup(sandbox.run, ["rm", "-rf", self.folder / "w"])
        far, near = ["w", *["n" * 250] * 20], ["x"] * 80
        for names in [".git", *near], ["a", "y", "b", *near], ["a", "y", "y", "b", *near]:
            steps = "; ".join(f"mkdir -p {name}; cd -P {name}" for name in far + names)
            self.assertEqual(sandbox.run(["bash", "-ec", f"{steps}; echo text >file"], cwd=self.folder).returncode, 0)
            outcome = self.outcomes([DESCEND % (far + names), "read('file')"])[1]
            self.assertEqual(outcome, "text\n" if names.count("y") == 2 else "EACCES", names[:4])

    def test_a_working_folder_that_cannot_be_named_is_not_writable(self):
        self.profile = "landlock: false\nfiles: {read: r, deny: '**/n*/secret'}\n"
        self.addCleanup(sandbox.run, ["rm", "-rf", self.folder / "r"])
        names = ["r", *["n" * 250] * 36]
        steps = "; ".join(f"mkdir {name}; cd -P {name}" for name in names)
        self.assertEqual(sandbox.run(["bash", "-ec", steps], cwd=self.folder).returncode, 0)
        touch = "ctypes.CDLL(None).utimensat(-100, b'', None, 0x1000)"  # AT_FDCWD, AT_EMPTY_PATH
        self.assertEqual(self.outcomes([DESCEND % names, touch]), [None, -1])

    def test_a_dot_after_the_longest_name_is_that_folder(self):
        self.profile = "files: {write: w, deny: '**/n*/secret'}\n"
        self.make("w/keep")
        self.addCleanup(sandbox.run, ["rm", "-rf", self.folder / "w"])
        names = ["w", *["n" * 250] * 28]
        self.outcomes([f"[os.makedirs(name, exist_ok=True) or os.chdir(name) for name in {names!r}]"])
        middle = "/".join(["n" * 250] * 4)
        inode = "os.fstat(os.open(%r, os.O_PATH)).st_ino"
        attempts = [DESCEND % names]
        for length in range(8188, 8192):  # the monitor's names hold twice PATH_MAX
            path = f"{middle}/" + "n" * (length - len("/".join([str(self.folder), *names, middle, ""])))
            attempts.append(f"os.makedirs({path!r}) or {inode % path} == {inode % (path + '/.')}")
        self.assertEqual(self.outcomes(attempts), [None, *[True] * 4])

    def test_a_chroot_gives_no_right(self):
        if not sandbox.IS_ROOT:
            self.skipTest("chroot needs root")
        self.make("jail/etc/passwd", "jail/open", "outside")
        self.profile = "landlock: false\nfiles: {read: jail/open}\ncapabilities: all\n"
        attempts = {
            "os.chroot('jail')": None,
            "read('/open')": "jail/open",
            "read('/etc/passwd')": "EACCES",  # `base` allows the host's
            "read('outside')": "EACCES",
            "os.chroot('../' * 20 + 'proc') or read('/self/mem')": "EACCES",
        }
        self.assert_outcomes(attempts)
        self.assertIn(f"denied read {self.folder}/jail/etc/passwd", self.stderr)

    def test_the_limits_of_openat2_keep_to_redirects_and_rules(self):
        self.make("top/real/file", "top/beside", "top/secret", "stand-in/file", "beside")
        self.profile = "landlock: false\n"
        self.profile += "files: {read: [top, beside], deny: top/secret, redirect: {top/real: stand-in}}\n"
        attempts = {
            OPENAT2 % ("top", b"real/file", BENEATH): "stand-in/file",
            OPENAT2 % ("top", b"/real/file", IN_ROOT): "stand-in/file",
            OPENAT2 % ("top", b"real/../beside", BENEATH): "top/beside",
            OPENAT2 % ("top", b"real/../../beside", BENEATH): "EXDEV",
            OPENAT2 % ("top", b"/../secret", IN_ROOT): "EACCES",
            OPENAT2 % (".", b"/etc/../top/secret", IN_ROOT): "ENOENT",
        }
        self.assert_outcomes(attempts)

    @firing.without("monitor/boot.c", "file.end, .kind = REGION_STUBS", "file.end, .kind = REGION_PLAIN")
    def test_no_other_file_passes_for_the_running_program(self):
        kept = "[line for line in open('/proc/self/maps') if os.readlink('/proc/self/exe') in line][-1].split('-')[0]"
        unmap = f"ctypes.CDLL(None).munmap(ctypes.c_void_p(int({kept}, 16)), 4096)"
        self.assert_outcomes({unmap: -1})
        self.assertIn("it is the monitor's", self.stderr)
