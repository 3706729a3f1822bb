"""When a resource runs out, the program gets the kernel's error or lzbox stops it with one line.

It never goes on unguarded, and all works again once the resource is back.
"""

import unittest
from pathlib import Path

import firing
import last_words
import sandbox
import stress

OUT_OF_MEMORY = {"ENOMEM", "EAGAIN"}
PAGES_LEFT = [0, 1, 2, 4, 8, 16, 32, 40, 64, 128]


def prepare(resource, slacks, as_user):
    """Returns the profile, the command and the denied file."""
    folder, sequel = sandbox.temp_folder(), sandbox.helper("still_denied_static")
    allowed, secret = folder / "allowed", stress.secret_in(folder)
    allowed.touch()
    if as_user:
        sandbox.give_to_user(folder)
    words = [sandbox.helper("exhausted_static"), resource, ",".join(map(str, slacks)), allowed, secret, sequel, secret]
    return stress.profile(sandbox.temp_folder(), write=[allowed], exec=[sequel]), words, secret


class Exhaustion(unittest.TestCase):
    def failures(self, setting, resource, slacks):
        """Returns the (action, error) pairs that the program saw."""
        profile, words, secret = prepare(resource, slacks, setting.as_user)
        result = setting.run(profile, *words)
        self.assertEqual((result.returncode, secret.read_text()), (0, stress.SECRET), result.stderr)
        lines = [line.split() for line in result.stdout.splitlines()]
        statuses = [int(detail) for what, detail in lines if what == "status"]
        self.assertEqual(len(statuses), 2 * len(slacks))
        self.assertLessEqual(set(statuses), {0, *last_words.STOPPED}, result.stderr)
        self.assertEqual(len(last_words.lines(result.stderr)), len(statuses) - statuses.count(0), result.stderr)
        stopped = {("stopped", "ENOMEM")} if "out of memory" in result.stderr.lower() else set()
        return {(what, detail) for what, detail in lines if what != "status"} | stopped

    def exhaust(self, resource, slacks, errors, shared_out=False):
        seen = set()
        for part, setting in enumerate(stress.SETTINGS):
            if own := slacks[part :: len(stress.SETTINGS)] if shared_out else slacks:
                with self.subTest(setting):
                    seen |= self.failures(setting, resource, own)
        self.assertTrue(seen, "the resource never ran out")
        self.assertLessEqual({error for _, error in seen}, errors, seen)
        self.assertIn("secret reached", sandbox.run(prepare(resource, slacks[-1:], as_user=False)[1]).stdout)
        firing.shown(f"exhaustion/{resource}")

    def test_descriptors(self):
        self.exhaust("descriptors", range(5), {"EMFILE"})

    def test_address_space(self):
        self.exhaust("address_space", PAGES_LEFT[: stress.scaled(len(PAGES_LEFT), 3)], OUT_OF_MEMORY)

    def test_data(self):
        self.exhaust("data", PAGES_LEFT[: stress.scaled(len(PAGES_LEFT), 3)], OUT_OF_MEMORY)

    def test_threads(self):
        # The limit does not bind root, so only the ordinary user sees the error.
        self.exhaust("threads", [0], {"EAGAIN"})

    def test_mappings(self):
        if int(Path("/proc/sys/vm/max_map_count").read_text()) > 2_000_000:
            self.skipTest("vm.max_map_count is too high to be reached")
        self.exhaust("mappings", range(stress.scaled(8, 1)), OUT_OF_MEMORY, shared_out=True)
