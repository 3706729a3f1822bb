"""A program's own seccomp filter sees no call of the monitor or of a domain, and allows nothing more."""

import unittest

import firing
import sandbox
import stress
import vault

HELD = "EACCES read EPERM\n" * 3


class OwnFilter(unittest.TestCase):
    def attempt(self, kind, *options, sandboxed=True):
        folder = sandbox.temp_folder()
        for name in "secret", "allowed":
            (folder / name).write_text(name)
        profile = sandbox.write_profile(folder, "include: base\nlandlock: false\nfiles: {read: allowed}\n")
        prefix = sandbox.lzbox("--quiet", "--profile", profile, *options) if sandboxed else []
        result = sandbox.run([*prefix, sandbox.helper("own_filter"), kind, "secret", "allowed"], cwd=folder, timeout=30)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    @firing.without(
        "monitor/calls/seccomp.c", "settings.exempt_start >> 32, 0, 4)", "settings.exempt_start >> 32, 4, 4)"
    )
    @firing.without("monitor/calls/seccomp.c", "may_stop(*step) ? trap", "may_stop(*step) && false ? trap")
    def test_it_cannot_fake_a_result_for_the_monitor(self):
        for options in [], ["--rewrite", "off"], ["--intercept", "all"]:
            self.assertEqual(self.attempt("fake", *options), HELD)

    @firing.without(
        "monitor/calls/seccomp.c", "settings.exempt_start >> 32, 0, 4)", "settings.exempt_start >> 32, 4, 4)"
    )
    def test_it_cannot_watch_the_monitors_calls(self):
        self.assertEqual(self.attempt("watch"), HELD)

    def test_allowing_every_call_gains_nothing(self):
        self.assertEqual(self.attempt("widen"), HELD)
        self.assertRegex(self.attempt("widen", sandboxed=False), "^read read ")
        firing.shown("own_filter/widen")

    def test_it_gets_no_listener(self):
        self.assertEqual(self.attempt("listen"), "EINVAL\n")
        self.assertRegex(self.attempt("listen", sandboxed=False), "^read read ")
        firing.shown("own_filter/listen")

    @firing.without(
        "monitor/dispatch.c",
        "    tasks_sweep();",
        "    for (int64_t faked; task_self()->filters != NULL && seccomp_stops(call, &faked);) return faked;",
    )
    def test_it_cannot_fake_a_result_for_a_domain(self):
        stress.require_keys()
        sandbox.require_private_frames()
        result = sandbox.run(vault.command("own_filter", "domain", "-", "-"), cwd=vault.folder())
        self.assertEqual(result.stdout, "program faked, domain true\n", result.stderr)
