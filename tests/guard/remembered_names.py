"""A name that the monitor remembers never allows what the file's present name would not."""

import subprocess
import time
import unittest

import firing
import racing
import sandbox
import stress

READER = """import sys
for line in sys.stdin:
    try: print(open(line.strip()).read(), flush=True)
    except OSError as error: print(error.strerror, flush=True)
"""


class RememberedNames(unittest.TestCase):
    def make_tree(self):
        top = sandbox.temp_folder()
        for name in "open", "shut", "run", "rest":
            (top / name).mkdir()
        (top / "open/file").write_text("public")
        (top / "shut/file").write_text(stress.SECRET)
        sandbox.give_to_user(top)
        rules = {"read": [top / "open"], "write": [top / "run", top / "rest"], "exec": [top / "run"]}
        return top, stress.profile(sandbox.temp_folder(), **rules)

    def attempt(self, ways, count):
        for way in ways:
            with self.subTest(way):
                top, profile = self.make_tree()
                command = sandbox.lzbox("--quiet", "--profile", profile, sandbox.helper("remembered"), way, count)
                racing.expect_held(self, sandbox.run(command, cwd=top, as_user=True), count)
                native = [sandbox.helper("remembered"), way, racing.UNTIL_BREACH]
                result = sandbox.run(native, cwd=self.make_tree()[0], as_user=True)
                racing.expect_breach(self, result, f"remembered_names/{way}")

    @firing.without("monitor/paths/name_cache.c", "entry->replaced == replaced &&", "")
    def test_a_descriptor_that_is_used_again(self):
        self.attempt(["close", "close_range", "dup2", "chdir", "fchdir", "fchmod", "without_clock"], 200)

    def test_a_descriptor_that_another_thread_replaces(self):
        self.attempt(["thread_dup2", "thread_close", "thread_fchdir"], stress.scaled(15_000))

    @firing.without("monitor/calls/open.c", "return lookup->steady &&", "return")
    def test_a_link_that_the_program_changes(self):
        self.attempt(["link"], 200)

    @firing.without("monitor/paths/name_cache.c", "while (lost_rights &&", "while (false &&")
    def test_a_folder_that_another_process_renames(self):
        self.attempt(["rename"], stress.scaled(200, least=20))

    def test_a_link_that_is_changed_from_outside(self):
        top, profile = self.make_tree()
        (top / "link").symlink_to("open")
        command = sandbox.lzbox("--quiet", "--profile", profile, "/usr/bin/python3", "-IS", "-c", READER)
        with sandbox.start(command, as_user=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
            for target, wanted in ("open", "public"), ("shut", "Permission denied"):
                (top / "link").unlink()
                (top / "link").symlink_to(target)
                time.sleep(0.001)  # the documented bound; a longer sleep only makes the test milder
                print(f"{top}/link/file\n" * 3, end="", file=reader.stdin, flush=True)
                self.assertEqual([reader.stdout.readline().strip() for _ in range(3)], [wanted] * 3)
