"""A domain's own rules hold for its calls, and the program's for the program's."""

import json
import shutil
import socket
import unittest

import firing
import sandbox
import stress

stress.require_keys()
sandbox.require_private_frames()


class DomainRules(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()
        shutil.copy(sandbox.helper("errand.so"), self.folder)
        for side, other in (("mine", "theirs"), ("theirs", "mine")):
            (self.folder / side).mkdir()
            (self.folder / side / "file").touch()
            (self.folder / side / "link").symlink_to(f"../{other}/file")

    def lzbox(self, own, *words, **top):
        domains = {"own": {"library": "errand.so", **own}, "plain": {"library": "errand.so"}}
        profile = {"include": "base", "files": {"write": "mine"}, "domains": domains, **top}
        sandbox.write_profile(self.folder, json.dumps(profile))
        return sandbox.run(sandbox.lzbox("--profile", "./profile.yaml", *words), cwd=self.folder)

    def expect(self, own, errands, *options, **top):
        """Makes each call twice, since a verdict may be remembered."""
        words = " ".join(errands).split() * 2
        result = self.lzbox(own, *options, "--", sandbox.helper("domain_errands"), *words, **top)
        self.assertEqual(result.stdout.split(), [*errands.values()] * 2, result.stderr)
        return result

    @firing.without("monitor/reports/decision.c", "domain->policy != 0", "false")
    def test_files_and_links_between_the_two(self):
        allowed = {"own": ("theirs/file", "mine/link"), "program": ("mine/file", "theirs/link")}
        allowed["plain"] = allowed["program"]
        errands = {
            f"{who} read {self.folder}/{name}": "ok" if name in names else "EACCES"
            for who, names in allowed.items()
            for name in ("mine/file", "mine/link", "theirs/file", "theirs/link")
        }
        self.expect({"files": {"read": "theirs"}}, {**errands, "own write theirs/file": "EACCES"})

    def test_a_deny_rule_is_for_its_own_side(self):
        errands = {"program read theirs/file": "EACCES", "own read theirs/file": "ok", "own read mine/file": "EACCES"}
        files = {"read": ".", "deny": "theirs"}
        self.expect({"files": {"read": ".", "deny": "mine"}}, {**errands, "program read mine/file": "ok"}, files=files)

    def test_protected_files_stay_so(self):
        own = {"files": {"write": "."}, "secrets": {"key": "mine/file"}}
        errands = dict.fromkeys(["own write errand.so", "own write profile.yaml", "own read mine/file"], "EACCES")
        self.expect(own, {**errands, "own write theirs/file": "ok"})

    def test_a_rule_through_a_link_that_the_other_side_could_plant(self):
        for own, files in (({"write": "theirs"}, {"read": "theirs/link"}), ({"read": "mine/link"}, {"write": "mine"})):
            self.assertIn("could have planted", self.lzbox({"files": own}, "--check", files=files).stderr)

    def test_network(self):
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            mine, theirs = first.getsockname()[1], second.getsockname()[1]
            errands = {f"own connect {theirs}": "ok", f"own connect {mine}": "EACCES", "own read mine/file": "ok"}
            errands |= {f"program connect {theirs}": "EACCES", f"plain connect {mine}": "ok"}
            own = {"network": {"connect": f"tcp:127.0.0.1:{theirs}"}}
            self.expect(own, errands, network={"connect": f"tcp:127.0.0.1:{mine}"})

    def test_calls(self):
        self.expect({"syscalls": {"deny": "uname"}}, {"own uname -": "EPERM", "program uname -": "ok"})
        errands = {"own uname -": "ok", "plain uname -": "EPERM", "program uname -": "EPERM"}
        self.expect({"syscalls": {"allow": "uname"}}, errands, syscalls={"deny": "uname"})

    def test_reports_name_the_domain(self):
        own, path, audit = {"files": {"read": "theirs"}}, self.folder / "mine/file", sandbox.temp_folder() / "audit"
        errands = {"own read mine/file": "EACCES", "program read theirs/file": "EACCES"}
        said = self.expect(own, errands, "--audit", audit).stderr
        self.assertRegex(said, f"denied read {path} in the domain own .*: add {path} to domains.own.files.read\n")
        records = map(json.loads, audit.read_text().splitlines())
        self.assertEqual([record.get("domain") for record in records][:2], ["own", None])
        lines = self.lzbox(own, "--explain", "read", "theirs/file").stdout.splitlines()
        self.assertEqual([line.split(" read ")[0] for line in lines], ["denied", "in the domain own: allowed"])

    def test_what_a_domain_cannot_have(self):
        for own, error in (
            ({"files": {"private": "/tmp"}}, "only the whole profile can have it"),
            ({"network": {"connect": "tcp:localhost:80"}}, "no host name"),
        ):
            self.assertIn(error, self.lzbox(own, "--check").stderr)
