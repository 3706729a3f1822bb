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

    @firing.without("monitor/calls/open.c", "if (named || on_procfs(fd))", "if (named && on_procfs(fd))")
    def test_behind_a_private_folder(self):
        self.assertEqual(self.reads("read: /, private: logs", OPEN), ["logs/file", "ENOENT"])

    def test_behind_a_redirect(self):
        self.make("other")
        rules = "read: logs/file, redirect: {logs/file: other}"
        self.assertEqual(self.reads(rules, OPEN), ["logs/file", "other"])

    def mount_namespace(self):
        unshare = [sandbox.require_program("unshare"), "--mount", "--propagation", "private"]
        unshare += [] if sandbox.IS_ROOT else ["--map-root-user"]
        if sandbox.run([*unshare, "true"]).returncode != 0:
            self.skipTest("this user cannot make a mount namespace")
        return unshare

    @firing.without("monitor/calls/open.c", "if (named || on_procfs(fd))", "if (named && on_procfs(fd))")
    def test_under_a_mount(self):
        script = f"{OPEN} && mount -t tmpfs none logs"
        self.assertEqual(self.reads("read: logs", script, self.mount_namespace()), ["logs/file", "ENOENT"])

    def test_under_a_mount_with_a_link_back_to_the_first(self):
        self.make("logs/sub/file")
        self.make("other/unrelated")
        script = "exec 3>>logs/sub/file && mount -t tmpfs none logs && ln -s ../other logs/sub"
        self.assertEqual(self.reads("read: [logs, other]", script, self.mount_namespace()), ["logs/sub/file", "ENOENT"])
