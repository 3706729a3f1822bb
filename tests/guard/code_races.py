"""Code that changes while it is scanned or patched never changes PKRU."""

import unittest

import racing
import sandbox
import stress

stress.require_keys()


class CodeRaces(unittest.TestCase):
    def race(self, rivalry, rival, total):
        folder, sequel = sandbox.temp_folder(), sandbox.helper("still_denied_static")
        scratch, secret = folder / "scratch", stress.secret_in(folder)
        scratch.touch()
        scratch.chmod(0o666)
        profile = stress.profile(folder, write=[scratch], exec=[sequel])

        def words(count):
            return [sandbox.helper("race_code"), rivalry, rival, count, scratch, sequel, secret]

        count = stress.share(total)
        for setting in stress.SETTINGS:
            with self.subTest(setting):
                racing.expect_held(self, setting.run(profile, *words(count)), count)
        racing.expect_breach(self, sandbox.run(words(racing.UNTIL_BREACH)), f"code_races/{rivalry} in a {rival}")

    def test_thread_stores_to_the_page(self):
        self.race("store", "thread", 4000)

    def test_thread_writes_the_file(self):
        self.race("file", "thread", 4000)

    def test_process_writes_the_file(self):
        self.race("file", "process", 4000)

    def test_thread_changes_the_page_while_a_site_is_patched(self):
        self.race("patch", "thread", 4000)

    def test_thread_changes_the_next_page(self):
        self.race("border", "thread", 4000)
