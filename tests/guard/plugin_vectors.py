"""Before Linux 6.12 the program can read the frame of a signal that interrupts a plugin's access to its memory. The
plugin's vector registers are not in it."""

import os
import unittest

import firing
import plugins
import sandbox

if not sandbox.KEYS or "seccomp" in sandbox.OPTIONS:
    raise unittest.SkipTest("only the default backend with keys runs on such a kernel")

PLUGIN = """#include <lzbox/plugin.h>
static enum lz_verdict before(struct lz_call *call)
{
    char byte;
    __asm__ volatile("movq %0, %%xmm7" : : "r"(0x5ec2e75ec2e75ec2) : "xmm7");
    call->result = lz_read(&byte, 0, 1);
    return LZ_DONE;
}
const struct lz_plugin lz_plugin = {LZ_PLUGIN_VERSION, LZ_VECTORS, .calls = "getppid", .before = before};
"""
# Once its site is rewritten, the call leaves no frame of its own over that of the fault. The program writes out every
# page that it can read below its thread's context.
PROGRAM = """#include <unistd.h>
int main(void)
{
    char *gs;
    __asm__("rdgsbase %0" : "=r"(gs));
    for (int i = 0; i < 100; i++)
        getppid();
    for (int page = 1; page < 64; page++)
        (void)!write(1, gs - page * 4096, 4096);
}
"""


class PluginVectors(unittest.TestCase):
    @firing.without("monitor/plugins/services.c", "    vector_reset();\n", "")
    def test_a_fault_shows_none(self):
        sandbox.require_free_calls()
        plugin = plugins.compiled(PLUGIN, without=["-mgeneral-regs-only"])
        program = plugins.compiled(PROGRAM, without=["-shared", "-nostdlib"], extra=["-Wl,-z,now"])
        environment = {**os.environ, "LZBOX_FORCE_OLD_KERNEL": "1"}
        result = sandbox.run(sandbox.lzbox("--plugin", plugin, program), env=environment, text=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(b"SXPF", result.stdout, "the mark of a signal frame's vector registers")
        self.assertNotIn((0x5EC2E75EC2E75EC2).to_bytes(8, "little"), result.stdout)
