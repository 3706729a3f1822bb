"""What exists only for a moment inside a call gives another thread no right: a descriptor, a number, or a name."""

import firing
import probe
import sandbox
import stress


class PassingStates(probe.Case):
    def race(self, way, count, rules, secret):
        self.make("open/file", secret)
        (self.folder / secret).write_text(stress.SECRET)
        self.profile = f"landlock: false\nfiles: {{{rules}}}\n"
        count = stress.scaled(count)
        result = self.lzbox("--quiet", sandbox.helper("copied_descriptor"), way, str(count))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(stress.counts(result.stdout), {"tries": count, "breaches": 0})

    @firing.without("monitor/paths/folder_name.c", "length > 0 && policy_behind", "length < 0 && policy_behind")
    def test_the_folder_behind_a_private_one(self):
        (self.folder / "shared").mkdir()
        (self.folder / "shared").chmod(0o1777)
        self.race("private", 200_000, "read: /, private: shared", "shared/secret")

    def test_the_spare_copy_of_a_new_descriptor(self):
        self.race("spare", 100_000, "read: open", "shut/file")

    @firing.without("monitor/calls/names.c", "return policy_move_may_gain(", "return false && policy_move_may_gain(")
    def test_a_folder_that_a_rename_sets_aside(self):
        self.race("aside", 20_000, "write: [w, w/b.d], deny: 'w/*.d/secret'", "w/a.d/secret")
