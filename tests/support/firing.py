"""How a guard test shows that it can fail. scripts/show-guards gathers both ways from tests/guard/*.py.

The first choice: make the same attempt with no sandbox, assert that it succeeds there, and then call
`firing.shown(NAME)`. If this machine cannot make the attempt at all, call `firing.not_shown(NAME, WHY)`.

Where no native run can show it, mark the test method with the edit that takes its guard out:

    @firing.without("gate/gate.S", "jecxz 1f", "jmp 1f")
    def test_entry_checks_pkru(self): ...

The ordinary suite ignores the mark. show-guards makes the edit in a copy of the tree, builds lzbox there, runs
that one method against it with keys, and expects an assertion to fail. The old text must occur exactly once in
the file. Stack the mark to make several edits together. Each marked method costs a build, so keep them few.
"""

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
