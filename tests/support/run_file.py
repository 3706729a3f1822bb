"""Usage: run_file.py FILE [CLASS[.METHOD]...]

Runs one unittest file for ctest. unittest itself exits 0 after a skip, or after finding
no test at all; here the first is ctest's "skipped" and the second is a failure.
"""

import importlib.util
import sys
import unittest
from pathlib import Path

SKIPPED = 77


def main(path, *names):
    # A prefix, so that a file called signal.py does not take the place of Python's own.
    spec = importlib.util.spec_from_file_location("test_" + Path(path).stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except unittest.SkipTest as reason:
        print(f"skipped: {reason}")
        return SKIPPED

    result = unittest.main(module, argv=[path, *names], verbosity=2, exit=False).result
    if not result.wasSuccessful():
        return 1
    for test, reason in result.skipped:
        print(f"skipped: {test}: {reason}")
    if result.skipped:
        return SKIPPED
    return 0 if result.testsRun else f"{path} holds no test"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
