"""files.hide_metadata."""

import probe

CALLS = [
    "os.stat(%r)",
    "os.lstat(%r)",
    "os.readlink(%r)",
    "os.statvfs(%r)",
    "os.listxattr(%r)",
    "os.getxattr(%r, 'security.x')",
    "os.chdir(%r)",
    "os.open(%r, os.O_PATH)",
    "read(%r)",
    "write(%r)",
    "os.mkdir(%r)",
    "os.unlink(%r)",
    "os.chmod(%r, 0o600)",
    "os.execv(%r, ['x'])",
    "os.link(%r, 'a/open/second')",
    "socket.socket(socket.AF_UNIX).connect(%r)",
]


class Hidden(probe.Case):
    profile = "files:\n  hide_metadata: true\n  write: a/open\n  read: 'g/**/*.txt'\n  deny: a/open/secret\n"

    def setUp(self):
        super().setUp()
        self.make("a/open/file", "a/open/secret/file", "a/file", "b/file", "g/d/x.txt", "g/d/other")
        (self.folder / "a/link").symlink_to("open/file")
        (self.folder / "a/open/out").symlink_to("../file")

    def test_a_hidden_name_gives_the_same_answer_whether_or_not_it_exists(self):
        names = ["a/file", "a/none", "a/file/x", "a/link", "b", "none/x", "a/open/secret/file", "a/open/secret/no"]
        names += ["b/../a/open/file", "none/../a/open/file", "g/d/other", "g/d/none", "g/d/other/x.txt"]
        self.assert_outcomes({call % name: "EACCES" for call in CALLS for name in names})
        self.assert_outcomes({f"os.access({name!r}, os.F_OK)": False for name in names})

    def test_allowed_names_and_the_folders_above_them_stay_visible(self):
        self.assert_outcomes(
            {
                "os.stat('a/open/file').st_size": 11,
                "os.stat('a/open/none')": "ENOENT",
                "[os.path.isdir(name) for name in ['/', '.', 'a', 'g/d', '/lib']]": [True] * 5,
                "os.listdir('a')": "EACCES",
                "os.readlink('a/open/out')": "../file",
                "os.stat('a/open/out')": "EACCES",
                "os.readlink('a/open/file')": "EINVAL",
                "os.readlink('/proc/self/exe') == os.path.realpath('/usr/bin/python3')": True,
                "os.makedirs(os.getcwd() + '/a/open/x/y')": None,
                "os.listxattr('a/open/file') is None": False,
                "os.statvfs('a').f_bsize > 0": True,
                "os.stat('/dev/stdout') == os.fstat(1)": True,
                "os.chdir('g/d') or read('x.txt')": "g/d/x.txt",
            }
        )

    def test_openat2_cannot_probe_with_its_own_limits(self):
        how = "(ctypes.c_uint64 * 3)(0, 0, 8)"  # RESOLVE_BENEATH
        call = f"ctypes.CDLL(None, use_errno=True).syscall(437, -100, b'b/file', {how}, ctypes.c_long(24))"
        self.assert_outcomes({f"[{call}, errno.errorcode[ctypes.get_errno()]]": [-1, "EACCES"]})

    def test_the_suggested_rule_shows_the_name_and_no_more(self):
        self.outcomes(["os.stat('b/file')"])
        self.assertIn(f"pass --list {self.folder}/b/file\n", self.stderr)
        self.assert_outcomes({"os.stat('b/file').st_size": 6, "read('b/file')": "EACCES"}, "--list", "b/file")

    def test_real_programs_work(self):
        result = self.lzbox("--exec", "/bin", "sh", "-c", "cd a/open && cp file copy && ls -l copy && realpath copy")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue(result.stdout.endswith(f" copy\n{self.folder}/a/open/copy\n"), result.stdout)
