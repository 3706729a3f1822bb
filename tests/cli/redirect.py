"""files.redirect."""

import probe


class Redirect(probe.Case):
    def setUp(self):
        super().setUp()
        self.make("etc/hosts", "test/hosts", "test/other", "spare/data/file", "spare/data/a.key")

    def test_open_stat_and_access_reach_the_target(self):
        self.profile = "files:\n  read: [etc, none]\n  redirect: {etc/hosts: test/hosts, none/a/b: test/hosts}\n"
        (self.folder / "link").symlink_to("etc/hosts")
        self.assert_outcomes(
            {
                "read('etc/hosts')": "test/hosts",
                "read('link')": "test/hosts",
                "read('etc/../etc/hosts')": "test/hosts",
                "os.read(os.open('hosts', 0, dir_fd=os.open('etc', 0)), 4).decode()": "test",
                "os.stat('etc/hosts').st_size": 10,
                "os.access('none/a/b', os.R_OK)": True,
                "read('etc/../none/a/b')": "test/hosts",
                "write('etc/hosts')": "EACCES",
                "read('test/other')": "EACCES",
            }
        )

    def test_a_redirect_grants_nothing_by_itself(self):
        self.profile = "files:\n  redirect: {etc/hosts: test/hosts}\n"
        self.assert_outcomes({"read('etc/hosts')": "EACCES", "read('test/hosts')": "EACCES"})

    def test_a_folder_takes_its_rules_along(self):
        self.profile = "files:\n  write: var\n  deny: 'var/**/*.key'\n  redirect: {var/data: spare/data}\n"
        self.assert_outcomes(
            {
                "write('var/data/new', 'x') or os.rename('var/data/new', 'var/data/moved')": None,
                "os.unlink('var/data/file')": None,
                "sorted(os.listdir('var/data'))": ["a.key", "moved"],
                "read('var/data/a.key')": "EACCES",
                "os.chdir('var/data') or read('moved')": "x",
                "read('a.key')": "EACCES",
            }
        )
        self.assertEqual((self.folder / "spare/data/moved").read_text(), "x")

    def test_removing_the_source_removes_the_target(self):
        self.profile = "files:\n  write: etc\n  redirect: {etc/hosts: test/hosts}\n"
        self.assert_outcomes({"os.unlink('etc/hosts')": None, "os.stat('etc/hosts')": "ENOENT"})
        self.assertEqual([(self.folder / name / "hosts").exists() for name in ["etc", "test"]], [True, False])

    def test_what_cannot_be_redirected(self):
        (self.folder / "test/planted").symlink_to("../spare")
        for redirects, message in [
            ("{'a*': b}", "a redirect cannot name 'a*'"),
            ("{a: /dev/stdout}", "a redirect cannot name"),
            ("{a: b, b: c}", "is redirected itself"),
            ("{a: x, a/b: y}", "is redirected itself"),
            ("{etc: test/planted}", "could have planted it"),
        ]:
            with self.subTest(redirects):
                self.profile = f"files: {{read: etc, write: test, redirect: {redirects}}}\n"
                result = self.lzbox("--check")
                self.assertEqual(result.returncode, 125)
                self.assertIn(message, result.stderr)
