"""A report describes the call that was judged, also a domain's or a plugin's, and shows none of its registers."""

import json
import unittest

import plugins
import sandbox
import vault

STAIN = 0x5EC2E75EC2E75EC2

PLUGIN = """#include <fcntl.h>
#include <lzbox/plugin.h>
#include <sys/syscall.h>
static const char *start(const char *program)
{
    lz_own_call(SYS_sched_yield, LZ_ARGS(0));
    lz_program_call(SYS_open, LZ_ARGS(lz_share("private/tmpAb3xQz", 18), O_RDWR | O_CREAT | O_EXCL, 0600));
    return NULL;
}
const struct lz_plugin lz_plugin = {LZ_PLUGIN_VERSION, .start = start};
"""


class ReportedCallers(unittest.TestCase):
    def learn(self, folder, profile, *command):
        """--learn knows a name from mkstemp by the flags and the mode of its call. Returns the audit log."""
        (folder / "private").mkdir()
        path = sandbox.write_profile(folder, json.dumps({"include": "base", **profile}))
        options = ["--profile", path, "--learn", "learned.yaml", "--audit", "audit"]
        result = sandbox.run(sandbox.lzbox(*options, *command), cwd=folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        learned, log = (folder / "learned.yaml").read_text(), (folder / "audit").read_text()
        self.assertIn("private", learned)
        self.assertNotIn("tmpAb3xQz", learned)
        self.assertNotRegex(learned + log + result.stderr, f"(?i){STAIN:x}|{STAIN}")
        return [json.loads(line) for line in log.splitlines()]

    def test_a_domains_call(self):
        if not sandbox.KEYS:
            self.skipTest("domains need protection keys")
        sandbox.require_private_frames()
        domains = {"vault": {"library": "vault.so"}}
        log = self.learn(vault.folder(), {"domains": domains}, sandbox.helper("domain_calls"), "reported")
        self.assertEqual(log[-1]["syscall"], "open")

    def test_a_plugins_calls(self):
        profile = {"syscalls": {"deny": "sched_yield"}}
        log = self.learn(sandbox.temp_folder(), profile, "--plugin", plugins.compiled(PLUGIN), "true")
        self.assertEqual([line["syscall"] for line in log], ["sched_yield", "open"])
