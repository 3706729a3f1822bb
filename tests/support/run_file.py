"""Usage: run_file.py FILE [CASE...]

Runs one unittest file for ctest: all of it, or each CASE, which LZBOX_TEST_CASE can name too. A CASE is a class,
a method, CLASS.METHOD, or a row of a class's table `cases`.

unittest itself exits 0 when it has skipped everything, or has found no test at all. Here the first is ctest's
"skipped" and the second is a failure. A file that passed some cases has passed, and lists the ones that it skipped.
"""

import importlib.util
import os
import sys
import unittest
from pathlib import Path

SKIPPED = 77


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        self.passed += error is None


def matching(tests, case):
    """The tests that `case` names. If it names a row of a table, the table is cut down to that row."""
    found = [test for test in tests if f".{case}." in f".{test.id().partition('.')[2]}."]
    if not found:
        found = [test for test in tests if case in getattr(test, "cases", ()) and not own_method(test)]
        for test in found:
            test.cases = {case: test.cases[case]}
    return found


def own_method(test):
    """Only the methods that a class inherits go through its whole table."""
    return test.id().rpartition(".")[2] in vars(type(test))


def main(path, *cases):
    # A prefix, so that a file called signal.py does not take the place of Python's own.
    spec = importlib.util.spec_from_file_location("test_" + Path(path).stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except unittest.SkipTest as reason:
        print(f"skipped: {reason}")
        return SKIPPED

    everything = [test for suite in unittest.defaultTestLoader.loadTestsFromModule(module) for test in suite]
    if not everything:
        return f"{path} holds no test"
    tests = [] if cases else everything
    for case in cases:
        if not (found := matching(everything, case)):
            names = (test.id().partition(".")[2] for test in everything)
            return "\n  ".join([f"{path} has no case '{case}'. It has:", *names])
        tests += found

    result = unittest.TextTestRunner(verbosity=2, resultclass=Result).run(unittest.TestSuite(tests))
    if not result.wasSuccessful():
        return 1
    for test, reason in result.skipped:
        print(f"skipped{' case' if result.passed else ''}: {test}: {reason}")
    return 0 if result.passed else SKIPPED


if __name__ == "__main__":
    # Taken out of the environment, so that it does not reach a test that runs other tests.
    sys.exit(main(*sys.argv[1:], *os.environ.pop("LZBOX_TEST_CASE", "").split()))
