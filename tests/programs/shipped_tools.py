"""The shipped profiles python, node and build, each with the real program, and every profile's `expect` list."""

import os
import re
import unittest

import sandbox

sandbox.require_real_processor()

PYTHON = """
import json, mimetypes, multiprocessing, sqlite3, ssl, subprocess, sys
import sibling
def refused(action, *arguments):
    try: action(*arguments)
    except PermissionError: return True
if __name__ == "__main__" and len(sys.argv) == 1:
    with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]), sibling.NAME, flush=True)
    subprocess.run([sys.executable, "-c", "print('child')"], check=True)
    print(mimetypes.guess_type("a.html")[0])
elif __name__ == "__main__":
    print(refused(open, "new", "w"), refused(open, ".ssh/key"), refused(subprocess.run, "/bin/true"))
"""
NODE = """
const fs = require("fs"), {execFileSync} = require("child_process");
const code = action => { try { action(); } catch (error) { return error.code; } };
if (process.argv.length == 2) {
    console.log(require("sibling"), require("crypto").randomBytes(4).length);
    console.log(execFileSync(process.execPath, ["-p", "6 * 7"], {stdio: [0, "pipe", 2]}).toString().trim());
} else {
    console.log(code(() => fs.writeFileSync("new", "")), code(() => fs.readFileSync(".ssh/key")),
                code(() => execFileSync("/bin/true")));
}
"""
MAKEFILE = """
run: main
\t@./main
main: main.o
\t@$(CC) -o $@ $^ -lm
main.o: main.c
\t@$(CC) -c $<
"""


class Shipped(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()
        self.write({".ssh/key": "private"})

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def run_under(self, profile, *command):
        """In the home folder: the worst place from which to allow the working folder."""
        sandbox.give_to_user(self.folder)
        environment = {"PATH": os.defpath, "HOME": str(self.folder)}
        command = sandbox.lzbox("--profile", profile, *command)
        result = sandbox.run(command, as_user=True, cwd=self.folder, env=environment)
        return result.returncode, result.stdout, re.sub(r"lzbox: warning: .* home folder;.*\n", "", result.stderr)

    def test_each_meets_its_expectations(self):
        paths = [path for path in sandbox.SOURCE.glob("profiles/*.yaml") if path.stem not in ("base", "unconfined")]
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.stem):
                self.assertIn("\nexpect:\n", path.read_text())
                status, output, errors = self.run_under(path.stem, "--check")
                self.assertEqual(status, 0, output + errors)

    def test_python(self):
        self.write({"main.py": PYTHON, "sibling.py": "NAME = 'sibling'"})
        self.assertEqual(self.run_under("python", "python3", "main.py"), (0, "[1, 2] sibling\nchild\ntext/html\n", ""))
        self.assertEqual(self.run_under("python", "python3", "main.py", "trespass")[:2], (0, "True True True\n"))

    def test_node(self):
        node = sandbox.require_program("node")
        self.write({"main.js": NODE, "node_modules/sibling/index.js": "module.exports = 'sibling'"})
        self.assertEqual(self.run_under("node", node, "main.js"), (0, "sibling 4\n42\n", ""))
        self.assertEqual(self.run_under("node", node, "main.js", "trespass")[:2], (0, "EACCES EACCES EACCES\n"))

    def test_build(self):
        sandbox.require_program("make")
        self.write({"Makefile": MAKEFILE, "main.c": '#include <stdio.h>\nint main(void) { puts("built"); }\n'})
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                sandbox.require_program(compiler)
                self.assertEqual(self.run_under("build", "make", "-B", f"CC={compiler}"), (0, "built\n", ""))

    def test_a_build_stays_in_its_folder(self):
        outside = sandbox.temp_folder("/var/tmp")  # /tmp is private
        sandbox.give_to_user(outside)
        self.write({".git/hooks/sample": ""})
        for target in outside / "file", self.folder / ".git/hooks/pre-commit", self.folder / ".ssh/config":
            with self.subTest(target):
                self.assertIn(f"denied write {target}", self.run_under("build", "touch", target)[2])
                self.assertFalse(target.exists())
