"""A rule for a descriptor's name gives the descriptor no more access if that name stands for another file."""

import json

import firing
import probe
import sandbox

OPEN = "exec 3>>logs/file"
READ = "read('/dev/fd/3')"


class Reopened(probe.Case):
    def reads(self, rules, script, prefix=()):
        """What a read of descriptor 3 gives without lzbox, and with it."""
        self.make("logs/file")
        self.profile = f"landlock: false\nfiles: {{{rules}}}\n"
        outcomes = []
        for command in probe.PYTHON, self.command(*probe.PYTHON):
            shell = [*prefix, "sh", "-c", f'{script} && exec "$@"', "sh", *command]
            result = sandbox.run(shell, cwd=self.folder, input=json.dumps([READ]))
            self.assertEqual(result.returncode, 0, result.stderr)
            outcomes += json.loads(result.stdout)
        return outcomes

    def test_the_rule_holds_for_the_file_of_that_name(self):
        self.assertEqual(self.reads("read: logs", OPEN), ["logs/file", "logs/file"])

    @firing.without("monitor/paths/held_file.c", "!shown && name_map_target(", "false && name_map_target(")
    def test_behind_a_private_folder(self):
        self.assertEqual(self.reads("read: /, private: logs", OPEN), ["logs/file", "ENOENT"])

    def test_behind_a_redirect(self):
        self.make("other")
        rules = "read: logs/file, redirect: {logs/file: other}"
        self.assertEqual(self.reads(rules, OPEN), ["logs/file", "other"])

    @firing.without("monitor/paths/held_file.c", "held.stx_mnt_id == found.stx_mnt_id", "true")
    def test_under_a_mount(self):
        unshare = [sandbox.require_program("unshare"), "--mount", "--propagation", "private"]
        unshare += [] if sandbox.IS_ROOT else ["--map-root-user"]
        if sandbox.run([*unshare, "true"]).returncode != 0:
            self.skipTest("this user cannot make a mount namespace")
        script = f"{OPEN} && mount -t tmpfs none logs"
        self.assertEqual(self.reads("read: logs", script, unshare), ["logs/file", "ENOENT"])
