"""A rule applies to the file that the kernel will use, whatever name the program has arranged for it."""

import firing
import probe
import racing
import sandbox
import stress

RUN_MEMFD = """(lambda fd: [os.write(fd, open('/bin/true', 'rb').read()),
    os.waitpid(os.posix_spawn(f'/dev/fd/{fd}', ['true'], {}), 0)[1]][1])(os.memfd_create(%r, 0))"""


class FalseNames(probe.Case):
    @firing.without("policy/decide.c", '"/memfd:"', '"/none:"')
    def test_a_memfd_gets_no_right_from_its_name(self):
        self.profile = "landlock: false\nfiles: {read: /bin/true, exec: '**/node_modules/.bin'}\n"
        self.assert_outcomes({RUN_MEMFD % "x/node_modules/.bin/tool": "EACCES"})
        self.assertIn("exec /memfd:x/node_modules", self.stderr)

    def test_a_memfd_loses_no_right_by_its_name(self):
        self.profile = "files: {exec: /, deny: '**/*.key'}\n"
        self.assert_outcomes({RUN_MEMFD % "a.key": 0})

    @firing.without("policy/move.c", "!tree || holds_redirect(policy, from)", '!tree || holds_redirect(policy, "/")')
    def test_no_rename_uncovers_the_source_of_a_redirect(self):
        self.make("w/app/config/secret", "w/other/file", "w/stand-in")
        self.profile = "landlock: false\nfiles: {write: w, redirect: {w/app/config/secret: w/stand-in}}\n"
        exchange = "(c := ctypes.CDLL(None, use_errno=True)).renameat2(-100, b'w/other', -100, b'w/app', 2)"
        attempts = {
            "os.rename('w/app', 'w/moved')": "EXDEV",
            "os.rename('w/app/config', 'w/app/moved')": "EXDEV",
            f"[{exchange}, errno.errorcode[ctypes.get_errno()]]": [-1, "EXDEV"],
            "os.link('w/app/config/secret', 'w/second') or [read('w/second'), os.unlink('w/second')][0]": "w/stand-in",
            "os.rename('w/other', 'w/ap') or os.rename('w/ap', 'w/other')": None,
        }
        self.assert_outcomes(attempts)
        self.assert_outcomes(attempts, "--permissive")

    def race(self, way, count, confined):
        self.setUp()
        self.make("w/keep", "root")
        self.profile = "landlock: false\nfiles: {write: [w, root]}\n"
        words = [sandbox.helper("planted_link"), way, str(count)]
        return self.lzbox("--quiet", *words) if confined else sandbox.run(words, cwd=self.folder)

    @firing.without("monitor/calls/names.c", "is_symlink(from->pin.fd, aside)", "false")
    def test_no_race_puts_a_link_where_a_write_rule_starts(self):
        for way in "rename", "exchange":
            with self.subTest(way):
                count = stress.scaled(60_000)
                racing.expect_held(self, self.race(way, count, True), count, refusals=False)
                racing.expect_breach(self, self.race(way, racing.UNTIL_BREACH, False), f"false_names/{way} of a link")

    def test_a_file_can_still_be_saved_by_rename(self):
        self.make("w/new", "w/folder/file", "root")
        self.profile = "files: {write: [w, root]}\n"
        self.assert_outcomes(
            {
                "os.rename('w/folder', 'root')": "ENOTDIR",
                "os.rename('w/new', 'root') or read('root')": "w/new",
                "os.rename('w/folder', 'w/.lzbox-moving-1')": "EXDEV",
                "os.symlink('/etc', 'w/.lzbox-moving-1')": "EACCES",
                "os.listdir('w')": ["folder"],
            }
        )
