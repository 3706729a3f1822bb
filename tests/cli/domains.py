"""What is wrong with a profile's domains is an error before the program starts."""

import json
import os
import subprocess
import unittest

import sandbox

PLAIN = "long one(void) { return 1; }"
FIND_ALL = """
#include <lzbox/domain.h>
int main(int argc, char **argv)
{
    long sum = 0;
    while (--argc > 0)
        sum += lz_domain_call(lz_domain_find(argv[argc], "one"), 0, 0, 0, 0);
    return (int)sum;
}
"""


class Domains(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()

    def compile(self, name, source, *options):
        command = [sandbox.require_program("cc"), "-O2", f"-I{sandbox.SOURCE}/include", "-xc", "-", "-o", name]
        subprocess.run([*command, *options], input=source, text=True, cwd=self.folder, check=True)
        return name

    def library(self, source=PLAIN):
        return self.compile("domain.so", source, "-shared", "-fPIC", "-nostdlib")

    def start(self, domains, *words):
        profile = sandbox.write_profile(self.folder, json.dumps({"include": "base", "domains": domains}))
        return sandbox.run(sandbox.lzbox("--profile", profile, *words), cwd=self.folder)

    def expect_error(self, domains, message, *options):
        result = self.start(domains, *options, "echo", "started")
        self.assertEqual((result.returncode, result.stdout), (125, ""), result.stderr)
        self.assertRegex(result.stderr, f"^lzbox: .*{message}.*\n$")

    def test_too_many(self):
        domain = {"library": self.library()}
        self.expect_error({f"d{i}": domain for i in range(13)}, "too many domains: there is room for 12")

    def test_as_many_as_there_is_room_for(self):
        domain = {"library": self.library('#include <lzbox/domain_library.h>\n' + PLAIN)}
        domains = {f"d{i}": domain for i in range(12)}
        result = self.start(domains, "./" + self.compile("caller", FIND_ALL), *domains)
        self.assertEqual(result.returncode, 12 if sandbox.KEYS else 125, result.stderr)

    def test_missing_library(self):
        self.expect_error({"a": {"library": "gone.so"}}, r"profile.yaml:1:\d+: .*/gone.so: No such file")
        self.expect_error({"a": {}}, "domains.a needs a 'library'")
        self.expect_error({"a": {"libary": "x"}}, "unknown key 'domains.a.libary'")

    def test_library_that_needs_libc(self):
        source = 'int puts(const char *); long one(void) { return puts("x"); }'
        self.expect_error({"a": {"library": self.library(source)}}, "it needs 'puts'")
        self.expect_error({"a": {"library": self.compile("c.so", source, "-shared", "-fPIC")}}, "it needs libc.so.6")

    def test_library_with_banned_bytes(self):
        self.expect_error({"a": {"library": self.library("long one(void) { return 0xef010f; }")}}, "(?i:wrpkru)")

    def test_library_with_no_entry(self):
        self.expect_error({"a": {"library": self.library("long data;")}}, "exports no function")

    def test_no_mpk(self):
        self.expect_error({"a": {"library": self.library()}}, "domains, which need protection keys", "--no-mpk")

    def test_secrets(self):
        library = self.library()
        (self.folder / "twice").touch()
        os.link(self.folder / "twice", self.folder / "again")
        for path, message in {"gone": "No such file", ".": "not a regular file", "twice": "another hard link"}.items():
            self.expect_error({"a": {"library": library, "secrets": {"key": path}}}, f"the secret .*{message}")
