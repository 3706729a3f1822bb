"""What a plugin and the trace learn of a domain's calls."""

import json
import signal
import unittest

import plugins
import sandbox

if not sandbox.KEYS:
    raise unittest.SkipTest("domains need protection keys")

LIBRARY = """#include <lzbox/domain_library.h>
long ask(void)
{
    lz_domain_syscall(21, (long)"private", 0, 0, 0, 0, 0); /* access */
    return lz_domain_syscall(110, 0, 0, 0, 0, 0, 0);       /* getppid */
}
long tick(void) { return __builtin_ia32_rdtsc() != 0; }
"""
PROGRAM = """#include <lzbox/domain.h>
int main(int argc, char **argv) { return lz_domain_call(lz_domain_find("second", argv[1]), 0, 0, 0, 0); }
"""


class Domains(unittest.TestCase):
    def call(self, function):
        domain = {"library": str(plugins.compiled(LIBRARY))}
        text = json.dumps({"include": "base", "domains": {"first": domain, "second": domain}})
        options = ["--profile", sandbox.write_profile(sandbox.temp_folder(), text), "--trace=access"]
        program = plugins.compiled(PROGRAM, without=["-shared", "-nostdlib"])
        return sandbox.run(sandbox.lzbox(*options, "--plugin", plugins.built("servant"), program, function))

    def test_a_plugin_is_told_the_domain_and_the_trace_hides_its_memory(self):
        result = self.call("ask")
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertRegex(result.stderr, r"access\(0x\w+, F_OK\) = -1 ENOENT")

    def test_a_trapped_rdtsc_in_a_domain_is_a_fault(self):
        result = self.call("tick")
        self.assertEqual(result.returncode, -signal.SIGKILL)
        self.assertIn("a fault inside a domain", result.stderr)
