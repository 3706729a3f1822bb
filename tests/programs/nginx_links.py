"""A symbolic link in the web root grants nothing: its target needs a rule."""

import unittest

import nginx_site
import sandbox

SECRET = b"no rule names this file\n"


class Links(unittest.TestCase):
    def setUp(self):
        self.site = nginx_site.Site()
        self.secret = self.site.write("private/secret", SECRET)
        (self.site.www / "absolute").symlink_to(self.secret)
        (self.site.www / "relative").symlink_to("../private/secret")
        (self.site.www / "folder").symlink_to("../private")
        (self.site.www / "inside").symlink_to("index.html")
        self.ways_out = ["/absolute", "/relative", "/folder/secret"]

    def test_natively_the_target_is_served(self):
        with self.site.serve():
            for path in self.ways_out:
                self.assertEqual(nginx_site.get(self.site.port, path), (200, SECRET), path)

    def test_in_the_sandbox_it_is_forbidden(self):
        self.expect_denials()

    def test_without_landlock_it_is_forbidden(self):
        self.site.profile.write_text(self.site.profile.read_text() + "landlock: false\n")
        self.expect_denials()

    def expect_denials(self):
        with self.site.serve(sandbox.lzbox(*self.site.lzbox_options())) as server:
            # Often enough for the last rounds to go through a rewritten site.
            for path in self.ways_out * 8:
                self.assertEqual(nginx_site.get(self.site.port, path).status, 403, path)
            self.assertEqual(nginx_site.get(self.site.port, "/inside"), (200, nginx_site.PAGE))
        self.assertIn(f"lzbox: denied read {self.secret} ", server.stderr())
