"""Includes point one way: each folder uses only the layers below it."""

import re
import unittest

import sandbox

PUBLIC = "include/lzbox/"
MAY_INCLUDE = {
    "include": [],
    "plugins": [PUBLIC],
    "runtime": [],
    "abi": ["runtime/", PUBLIC],
    "policy": ["runtime/"],
    "scanner": ["runtime/"],
    "gate": ["runtime/", PUBLIC],
    "sigstack": ["runtime/", "gate/"],
    "monitor": ["runtime/", "policy/", "scanner/", "gate/", "sigstack/", PUBLIC],
    "tools": ["runtime/", "policy/", "scanner/", "cli/"],
    # Of the monitor, only the table of calls and the layouts of what the command hands over.
    "cli": ["runtime/", "policy/", "scanner/", PUBLIC]
    + ["abi/syscalls.def", "abi/settings.h", "abi/hooks.h", "abi/domain_table.h"]
    + ["abi/audit_ring.h", "abi/trace_ring.h", "gate/thread.h"],
}
OUTSIDE_THE_PRODUCT = {"tests", "bench", "examples"}
SUFFIXES = {".c", ".h", ".S", ".inc", ".def"}


def wrong_includes(folder, text):
    found = re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.MULTILINE)
    names = [f"include/{name}" if name.startswith("lzbox/") else name for name in found]
    ours = [name for name in names if name.split("/")[0] in {*MAY_INCLUDE, *OUTSIDE_THE_PRODUCT} or ".." in name]
    return [name for name in ours if ".." in name or not name.startswith((f"{folder}/", "abi/", *MAY_INCLUDE[folder]))]


class Includes(unittest.TestCase):
    def test_each_file_keeps_to_the_table(self):
        paths = [path for top in MAY_INCLUDE for path in sandbox.SOURCE.glob(f"{top}/**/*") if path.suffix in SUFFIXES]
        self.assertTrue(paths)
        for path in (path.relative_to(sandbox.SOURCE) for path in paths):
            with self.subTest(str(path)):
                self.assertEqual(wrong_includes(path.parts[0], (sandbox.SOURCE / path).read_text()), [])

    def test_the_table_has_every_folder(self):
        folders = {path.parent.name for path in sandbox.SOURCE.glob("*/*.[chS]")}
        self.assertLessEqual(folders - OUTSIDE_THE_PRODUCT, set(MAY_INCLUDE))

    def test_a_wrong_include_is_found(self):
        for line in '#include "monitor/paths/check.h"', "#include <cli/profile/path.h>", '# include "gate/../cli/profile/path.h"':
            self.assertTrue(wrong_includes("gate", line), line)
