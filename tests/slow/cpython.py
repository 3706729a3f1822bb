"""CPython's own tests of the system interface end, case by case, as they do natively."""

import unittest
from pathlib import Path
from xml.etree import ElementTree

import isolated
import sandbox
import unconfined

MODULES = """
    os posix signal threadsignals subprocess threading thread mmap fcntl select selectors poll epoll
    socket shutil tempfile pty openpty resource ctypes faulthandler fileio pathlib glob stat posixpath
    fork1 wait3 wait4 eintr time
""".split()

# A network namespace does not contain the first three. The last crashes the suite on a kernel that lacks it.
LEFT_OUT = ["*VSOCK*", "*Bluetooth*", "*QIPCRTR*", "*UDPLITE*"]

# Each case that ends otherwise under lzbox, with the call that is refused.
EXCEPTIONS = {}

TIMEOUT = 900


def run_module(prefix, module):
    """The ending of each case, and the traceback or reason of each that did not pass."""
    folder = sandbox.temp_folder()
    command = ["/usr/bin/python3", "-m", "test", "--junit-xml", folder / "report.xml", f"test_{module}"]
    command += [word for pattern in LEFT_OUT for word in ("--ignore", pattern)]
    result = isolated.run([*prefix, *command], folder, TIMEOUT)
    if not (folder / "report.xml").exists():
        raise AssertionError(f"no report; status {result.returncode}\n{result.stdout}{result.stderr}")
    endings, reasons = {}, {}
    for case in ElementTree.parse(folder / "report.xml").iterfind(".//testcase[@name]"):
        name = case.get("name").removeprefix("test.")
        problems = [child for child in case if child.tag in ("failure", "error", "skipped")]
        endings[name] = problems[0].tag if problems else "passed"
        reasons[name] = "".join(problem.text or "" for problem in problems)[-400:]
    return endings, reasons


class CPython(unittest.TestCase):
    def expect_native_endings(self, module):
        if not Path("/usr/lib/python3.11/test/test_os.py").exists():
            self.skipTest("libpython3.11-testsuite is not installed; run scripts/install-packages slow")
        native, _ = run_module([], module)
        self.assertIn("passed", native.values())
        boxed, reasons = run_module(unconfined.prefix(), module)
        differing = {name for name in native | boxed if native.get(name) != boxed.get(name)}
        lines = [
            f"{name}: {native.get(name)} natively, {boxed.get(name)} under lzbox\n{reasons.get(name, '')}"
            for name in sorted(differing - EXCEPTIONS.keys())
        ]
        if lines:
            self.fail("\n".join(lines))
        self.assertEqual(differing, EXCEPTIONS.keys() & native.keys(), "one is no longer an exception")


for _module in MODULES:
    setattr(CPython, f"test_{_module}", lambda self, module=_module: self.expect_native_endings(module))
