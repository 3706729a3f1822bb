"""Capabilities and no_new_privs, as a program sees them after one more execve."""

import unittest

import sandbox

SETS = ["CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb"]
CHOWN, KILL = 1 << 0, 1 << 5
SHOW = ["env", "cat", "/proc/self/status"]


def parse(result):
    fields = dict(line.split(":", 1) for line in result.stdout.splitlines())
    if not fields:
        raise AssertionError(result.stderr)
    return {name: int(fields[name], 16) for name in [*SETS, "NoNewPrivs"]}


def status(capabilities, before=(), **options):
    text = f"include: base\nfiles: {{exec: [/bin, /usr/bin]}}\ncapabilities: [{capabilities}]\n"
    profile = sandbox.write_profile(sandbox.temp_folder(), text)
    return parse(sandbox.run([*before, *sandbox.lzbox("--profile", profile, *SHOW)], **options))


class OrdinaryUser(unittest.TestCase):
    def test_gains_nothing(self):
        seen = status("chown", as_user=True)
        self.assertEqual((seen["CapPrm"], seen["NoNewPrivs"]), (0, 1))


@unittest.skipUnless(sandbox.IS_ROOT, "only root has capabilities to drop")
class Root(unittest.TestCase):
    def test_all_are_dropped_by_default(self):
        self.assertEqual(status(""), {**dict.fromkeys(SETS, 0), "NoNewPrivs": 1})

    def test_those_named_survive(self):
        seen = status("chown, kill")
        self.assertEqual([seen[name] for name in ["CapPrm", "CapEff", "CapBnd"]], [CHOWN | KILL] * 3)

    def test_all_keeps_what_root_had(self):
        self.assertEqual(status("all"), {**parse(sandbox.run(SHOW)), "NoNewPrivs": 1})

    def test_ambient_ones_are_trimmed_too(self):
        user = sandbox.ordinary_user()
        before = [
            sandbox.require_program("setpriv"),
            f"--reuid={user.pw_uid}",
            "--inh-caps=+chown,+kill",
            "--ambient-caps=+chown,+kill",
        ]
        seen = status("kill", before, cwd="/")
        self.assertEqual([seen[name] for name in ["CapInh", "CapPrm", "CapEff", "CapAmb"]], [KILL] * 4)

    def test_they_stay_gone_where_the_bounding_set_cannot_shrink(self):
        before = [sandbox.require_program("setpriv"), "--bounding-set=-setpcap"]
        self.assertEqual(status("kill", before)["CapPrm"], KILL)
