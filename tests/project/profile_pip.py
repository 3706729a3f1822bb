"""The shipped profile pip: a venv, a package with a C extension, and pytest with a server of its own."""

import importlib.util
import sysconfig
import unittest
from pathlib import Path

import workshop

EXTENSION = """#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "quick", "from C"};
PyMODINIT_FUNC PyInit_quick(void) { return PyModule_Create(&module); }
"""
SETUP = """import setuptools, subprocess
subprocess.run([{probe!r}], check=True)
setuptools.setup(name="quick", version="1", ext_modules=[setuptools.Extension("quick", ["quick.c"])])
"""
TEST = """import http.server, threading, urllib.request, quick
def test_server(tmp_path):
    (tmp_path / "page").write_text(quick.__doc__)
    handler = lambda *arguments: http.server.SimpleHTTPRequestHandler(*arguments, directory=tmp_path)
    server = http.server.HTTPServer(("localhost", 0), handler)
    threading.Thread(target=server.handle_request).start()
    assert urllib.request.urlopen(f"http://localhost:{server.server_port}/page").read() == b"from C"
"""


class Pip(workshop.Case):
    PROFILE = "pip"

    def test_install_and_test(self):
        has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
        if not has_headers or not all(map(importlib.util.find_spec, ["pip", "pytest", "wheel"])):
            raise unittest.SkipTest("pip, pytest or Python.h is not installed; run scripts/install-packages test")
        package = {"setup.py": SETUP.format(probe=str(self.probe)), "quick.c": EXTENSION}
        workshop.write(self.served, {"quick/quick-1.tar.gz": workshop.tarred("quick-1", package)})
        workshop.write(self.project, {"test_server.py": TEST})
        # The system's pip spares the test the seconds that it takes to install another.
        self.job("python3", "-m", "venv", "--system-site-packages", "--without-pip", ".venv")
        pip = [".venv/bin/python", "-m", "pip"]
        self.job(*pip, "install", "--index-url", self.url, "quick")
        self.assertIn("1 passed", self.job(".venv/bin/python", "-m", "pytest", "test_server.py"))
        self.assert_contained(*pip, "download", "--index-url", self.url, "quick")

    def test_a_python_of_pyenv(self):
        root = Path.home() / ".pyenv"
        if not (root / "version").exists():
            raise unittest.SkipTest("pyenv is not installed")
        self.environment |= {"PYENV_ROOT": str(root), "PATH": f"{root}/shims:{self.environment['PATH']}"}
        self.job("python3", "-m", "venv", "--without-pip", ".venv")
        self.assertIn(str(root), self.job(".venv/bin/python", "-c", "import ssl; print(ssl.__file__)"))
