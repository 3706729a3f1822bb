"""--permissive."""

import probe
import sandbox


class Permissive(probe.Case):
    profile = "files: {deny: secret}\nsyscalls: {deny: sched_yield}\non_violation: kill\n"

    def test_it_reports_what_it_allows(self):
        self.make("file", "secret")
        port = sandbox.free_port()
        allowed = {
            "read('file')": "file",
            "read('secret')": "secret",
            "os.mkdir('new')": None,
            "read('none')": "ENOENT",
            f"socket.socket().bind(('127.0.0.1', {port}))": None,
            "os.sched_yield()": None,
        }
        self.assert_outcomes(allowed, "--permissive")
        causes = [line.split(" (")[0] for line in self.stderr.splitlines()]
        wanted = [f"read {self.folder}/file", f"read {self.folder}/secret", f"write {self.folder}/new"]
        wanted += [f"bind tcp:127.0.0.1:{port}", "syscall sched_yield"]
        self.assertEqual(causes, ["lzbox: would deny " + cause for cause in wanted])
        self.assertIn("denied by p.yaml:2", self.stderr)

    def test_it_lifts_nothing_that_protects_lzbox(self):
        refused = {
            "read('/proc/self/mem')": "EACCES",
            "write('p.yaml')": "EACCES",
            "os.rename(os.getcwd(), os.getcwd() + '-moved')": "EXDEV",
            "os.chroot('.')": "EPERM",
        }
        self.assert_outcomes(refused, "--permissive")
