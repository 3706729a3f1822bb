"""A program and a domain that were built against the first released headers run unchanged."""

import shutil
import subprocess
import unittest

import sandbox
import stress

stress.require_keys()
sandbox.require_private_frames()

LIBRARY = """
#include <lzbox/domain_library.h>
long work(const char *word, long b, long c, long d) {
    size_t size = 0;
    const char *key = lz_domain_secret("key", &size);
    char *line = lz_domain_alloc(64);
    if (line == NULL || !lz_domain_outside(word, 4) || lz_domain_outside(line, 1))
        return -1;
    __builtin_memcpy(line, word, 4);
    __builtin_memcpy(line + 4, key, size);
    return lz_domain_syscall(1, 1, (long)line, 4 + size, 0, 0, 0) * 1000 + b * 100 + c * 10 + d;
}
"""
PROGRAM = """
#include <lzbox/domain.h>
#include <stdio.h>
int main(void) { printf(" %ld", lz_domain_call(lz_domain_find("old", "work"), (long)"key=", 1, 2, 3)); }
"""


class ReleasedDomain(unittest.TestCase):
    def test_alone_and_beside_a_confined_domain(self):
        folder = sandbox.temp_folder()
        compiler = [sandbox.require_program("cc"), "-O2", f"-I{sandbox.SOURCE}/tests/samples/domain-1", "-xc", "-"]
        freestanding = ["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector"]
        subprocess.run([*compiler, *freestanding, "-o", "old.so"], input=LIBRARY, text=True, cwd=folder, check=True)
        subprocess.run([*compiler, "-o", "program"], input=PROGRAM, text=True, cwd=folder, check=True)
        shutil.copy(folder / "old.so", folder / "new.so")
        (folder / "key").write_text("abc")
        released = "include: base\ndomains:\n  old: {library: old.so, secrets: {key: key}}\n"
        for text in (released, released + "  new: {library: new.so, confined: true}\n"):
            sandbox.write_profile(folder, text)
            result = sandbox.run(sandbox.lzbox("--profile", "./profile.yaml", "./program"), cwd=folder)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "key=abc 7123", ""))
