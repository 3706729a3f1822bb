"""The source edits by which scripts/show-guards takes each guard out still apply."""

import os
import unittest

# The guard tests are only imported. Some would skip themselves if they were meant to run without keys.
os.environ.update(LZBOX_TEST_MODE="keys", LZBOX_TEST_MODE_OPTIONS="", LZBOX_TEST_OPTIONS="")

import firing  # noqa: E402
import sandbox  # noqa: E402

os.environ["LZBOX_TEST_HELPERS"] = str(sandbox.BUILD / "tests/guard")


class GuardEdits(unittest.TestCase):
    def test_each_edit_applies(self):
        checked = 0
        for file in sorted(sandbox.SOURCE.glob("tests/guard/*.py")):
            with self.subTest(file.name):
                for test, edits in firing.marked_tests(file):
                    checked += 1
                    with self.subTest(f"{file.name}, {test}"):
                        for path, text in firing.edited(sandbox.SOURCE, edits).items():
                            self.assertTrue(text != (sandbox.SOURCE / path).read_text(), f"{path} stays as it is")
        self.assertGreater(checked, 0)

    def test_a_stale_edit_is_found(self):
        folder = sandbox.temp_folder()
        (folder / "a.c").write_text("once twice twice")
        self.assertEqual(firing.edited(folder, [("a.c", "once", "1"), ("a.c", "1 twice", "2")]), {"a.c": "2 twice"})
        for path, old in ("a.c", "never"), ("a.c", "twice"), ("b.c", "once"):
            self.assertRaises(ValueError, firing.edited, folder, [(path, old, "")])
