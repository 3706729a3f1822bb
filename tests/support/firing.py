"""How a guard test shows that it can fail. scripts/show-guards gathers both ways from tests/guard/*.py.

The first choice: make the same attempt with no sandbox, assert that it succeeds there, and then call
`firing.shown(NAME)`. If this machine cannot make the attempt at all, call `firing.not_shown(NAME, WHY)`.

Where no native run can show it, mark the test method with the edit that takes its guard out:

    @firing.without("gate/gate.S", "jecxz 1f", "jmp 1f")
    def test_entry_checks_pkru(self): ...

The ordinary suite ignores the mark. show-guards makes the edit in a copy of the tree, builds lzbox there, runs
that one method against it with keys, and expects an assertion to fail. The old text must occur exactly once in
the file. Stack the mark to make several edits together. Each marked method costs a build, so keep them few.
tests/project/guard_edits.py checks, without a build, that every edit still applies.
"""

import runpy
import unittest

SHOWN = "fires with no sandbox: "
NOT_SHOWN = "not shown: "


def shown(name):
    print(f"\n{SHOWN}{name}", flush=True)


def not_shown(name, why):
    print(f"\n{NOT_SHOWN}{name}: {why}", flush=True)


def without(file, old, new):
    def mark(method):
        method.edits = [(file, old, new), *getattr(method, "edits", [])]
        return method

    return mark


def marked_tests(file):
    """Yields ("Class.method", edits) for each method of `file` that carries `without`."""
    for name, value in runpy.run_path(str(file)).items():
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            for method in unittest.defaultTestLoader.getTestCaseNames(value):
                if edits := getattr(getattr(value, method), "edits", None):
                    yield f"{name}.{method}", edits


def edited(source, edits):
    """The new text of each file below `source` that `edits` change. Raises ValueError if one does not apply."""
    texts = {}
    for path, old, new in edits:
        if not (source / path).is_file():
            raise ValueError(f"{path} does not exist")
        text = texts[path] if path in texts else (source / path).read_text()
        if text.count(old) != 1:
            raise ValueError(f"{path} holds {old!r} {text.count(old)} times, not once")
        texts[path] = text.replace(old, new)
    return texts
