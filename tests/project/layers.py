"""Includes point one way, as the table in docs/architecture.md says: between folders, and through other headers."""

import graphlib
import posixpath
import re
import unittest

import sandbox

PUBLIC = "include/lzbox"
SHARED = ["runtime", PUBLIC, "abi"]
PURE = [*SHARED, "policy", "scanner"]
BELOW_THE_MONITOR = [*PURE, "gate", "sigstack"]
# Each row may include the rows before it. "monitor" and "cli" alone stand for the files at the top of those folders.
MONITOR = [
    ["monitor/core"],
    ["monitor/reports"],
    ["monitor/paths"],
    ["monitor/code"],
    ["monitor/plugins", "monitor/domains"],
    ["monitor/calls"],
    ["monitor"],
]
CLI = [["cli/base"], ["cli/profile"], ["cli/options"], ["cli/launch"], ["cli/supervisor"], ["cli/follow"], ["cli"]]


def stacked(rows, ground):
    return {folder: sum(rows[: index + 1], ground) for index, row in enumerate(rows) for folder in row}


MAY_INCLUDE = {
    "runtime": [],
    PUBLIC: [],
    "plugins": [PUBLIC],
    "plugins/follow": [PUBLIC, "plugins"],
    "libc": [PUBLIC, "abi"],
    "abi": SHARED,
    "policy": SHARED,
    "scanner": SHARED,
    "gate": SHARED,
    "sigstack": [*SHARED, "gate"],
    **stacked(MONITOR, BELOW_THE_MONITOR),
    **stacked(CLI, PURE),
    "tools": sum(CLI, PURE),
}
OUTSIDE_THE_PRODUCT = {"tests", "bench", "examples"}
SUFFIXES = {".c", ".h", ".S", ".inc", ".def"}


def source_files():
    """The text of each source file, by its path. Build folders are left out."""
    tops = [top for top in sandbox.SOURCE.iterdir() if top.is_dir() and not top.name.startswith((".", "build"))]
    paths = [path for top in tops if not (top / "CMakeCache.txt").exists() for path in top.rglob("*")]
    return {str(path.relative_to(sandbox.SOURCE)): path.read_text() for path in paths if path.suffix in SUFFIXES}


def direct_includes(path, files):
    """The files of the project that `path` includes, found in the places where the compiler looks."""
    for quote, name in re.findall(r'^\s*[#.]\s*include\s*(["<])([^">]+)', files[path], re.MULTILINE):
        folders = [posixpath.dirname(path)] if quote == '"' else []
        places = (posixpath.normpath(posixpath.join(folder, name)) for folder in [*folders, "", "include"])
        if found := next((place for place in places if place in files), None):
            yield found


def violations(files):
    """A line for each file that reaches a folder which it may not use, and for a cycle between folders."""
    includes = {path: list(direct_includes(path, files)) for path in files}
    uses = {folder: set() for folder in MAY_INCLUDE}
    found = []
    for path in sorted(path for path in files if path.split("/")[0] not in OUTSIDE_THE_PRODUCT):
        folder = posixpath.dirname(path)
        if folder not in MAY_INCLUDE:
            found.append(f"{path}: its folder is not in the table")
            continue
        chains, seen = [[path]], {path}
        for chain in chains:
            for name in (name for name in includes[chain[-1]] if name not in seen):
                seen.add(name)
                if posixpath.dirname(name) in (folder, *MAY_INCLUDE[folder]):
                    uses[folder] |= {posixpath.dirname(name)} - {folder}
                    chains.append([*chain, name])
                else:
                    found.append(" > ".join([*chain, name]))
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        found.append("a cycle: " + ", ".join(sorted(set(error.args[1]))))
    return found


class Layers(unittest.TestCase):
    def test_each_file_keeps_to_the_table(self):
        found = violations(source_files())
        self.assertFalse(found, "\n" + "\n".join(found))

    def test_the_manual_has_the_same_folders_in_the_same_order(self):
        page = (sandbox.SOURCE / "docs/architecture.md").read_text()
        cells = re.findall(r"^\| ((?:`[a-z/]+/`(?:, )?)+) \|", page, re.MULTILINE)
        folders = re.findall(r"`([a-z/]+)/`", " ".join(cells))
        self.assertCountEqual(folders, MAY_INCLUDE)
        for order in sum(MONITOR, []), sum(CLI, []):
            self.assertEqual([folder for folder in folders if folder in order], order)

    def test_every_spelling_of_a_wrong_include_is_found(self):
        for line in '#include "monitor/paths/b.h"', "# include <monitor/paths/b.h>", '#include "../paths/b.h"':
            files = {"monitor/core/a.c": line, "monitor/paths/b.h": ""}
            self.assertEqual(violations(files), ["monitor/core/a.c > monitor/paths/b.h"])

    def test_an_indirect_include_is_found(self):
        files = {"cli/a.c": '#include "abi/b.h"', "abi/b.h": '#include "gate/c.h"', "gate/c.h": ""}
        self.assertEqual(violations(files), ["abi/b.h > gate/c.h", "cli/a.c > abi/b.h > gate/c.h"])

    def test_a_cycle_within_a_row_is_found(self):
        files = {"monitor/plugins/a.h": '#include "../domains/b.h"', "monitor/domains/b.h": '#include "../plugins/a.h"'}
        self.assertEqual(violations(files), ["a cycle: monitor/domains, monitor/plugins"])

    def test_a_new_folder_needs_a_row(self):
        self.assertEqual(violations({"monitor/new/a.c": ""}), ["monitor/new/a.c: its folder is not in the table"])
