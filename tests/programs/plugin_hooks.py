"""What a plugin sees and can change, and what the shipped ones do."""

import time
import unittest

import compilers
import plugins
import sandbox

COUNT, EDIT = plugins.built("count"), plugins.built("edit")
FUTURE = 4_000_000_000


class Plugged(unittest.TestCase):
    def run_with(self, specs, *command, options=(), status=0):
        words = [word for spec in specs for word in ("--plugin", spec)]
        result = sandbox.run(sandbox.lzbox(*words, *options, "--", *command), env={"PATH": "/usr/bin:/bin"})
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def play(self, scene, *specs, options=()):
        return self.run_with(specs, sandbox.helper("hooked"), scene, options=options)


class Hooks(Plugged):
    def test_counting_is_exact_under_a_storm_of_signals(self):
        result = self.play("storm", COUNT)
        made = int(result.stdout)
        self.assertEqual(result.stderr, f"lzbox: count.so: {made} before, {made} after, 0 entries\n")

    def test_an_interrupted_call_is_seen_once(self):
        result = self.play("interrupted", f"{COUNT},raise=10")
        self.assertEqual(result.stdout, "20\n")
        self.assertIn(" 20 before, 20 after,", result.stderr)

    def test_a_copy_may_fault_after_clone(self):
        self.assertIn(" 1 before, 1 after,", self.play("cloned", f"{COUNT},calls=clone").stderr)

    def test_events_and_state_per_thread(self):
        result = self.play("life", f"{COUNT},events=1", options=["--exec", "/bin/true"])
        thread = ["thread 1, own 0", "thread exit 0, own 2"]
        self.assertEqual(
            [line.removeprefix("lzbox: count.so: ") for line in result.stderr.splitlines()],
            [f"start {sandbox.helper('hooked')}", *thread, *thread, "signal 10, own 1", "fork 1, own 1"]
            + ["exit 3, own 1", "start /bin/true", "exit 0, own 0"],
        )

    def test_calls_are_changed_in_a_chain_and_then_judged(self):
        file = sandbox.temp_folder() / "file"
        file.write_text("text")
        chain = [f"{EDIT},to={file},digit=3", f"{EDIT},digit=2", f"{EDIT},digit=1"]
        self.assertEqual(self.play("edited", *chain, options=["--read", file]).stdout, "text 4242 123 123\n")
        denied = self.play("edited", *chain)
        self.assertEqual(denied.stdout, "EACCES 4242 123 123\n")
        self.assertIn(f"denied read {file}", denied.stderr)

    def test_memory_and_calls_of_its_own(self):
        self.assertEqual(self.play("served", plugins.built("servant")).stdout, "-1 EPERM 1 1 0\n")

    def test_vector_registers_are_kept_from_a_plugin_that_asks(self):
        self.assertEqual(self.play("vectors", plugins.built("vectors")).stdout, "20\n")

    def test_named_functions_of_the_program_and_of_libc(self):
        for setting, signals in [("", 0), (",raise=10", 4)]:
            result = self.play("functions", f"{COUNT},functions=twice+thrice+umask{setting}")
            self.assertEqual(result.stdout, f"202 204 -7 {signals}\n")
            self.assertEqual(result.stderr, "lzbox: count.so: 0 before, 0 after, 4 entries\n")

    def test_a_function_that_cannot_be_hooked_is_named(self):
        self.assertIn("cannot hook strlen", self.play("failures", f"{COUNT},functions=strlen").stderr)

    def slow_calls(self, *specs, options=()):
        lines = self.play("failures", *specs, options=["--site-counts", *options]).stderr.splitlines()
        return sum(int(line.split()[5]) for line in lines if " site " in line)

    def test_only_wanted_calls_leave_the_free_class(self):
        sandbox.require_free_calls()
        trapped = ["--rewrite", "off"]
        plain = self.slow_calls(options=trapped)
        self.assertEqual(self.slow_calls(f"{COUNT},calls=getsid", options=trapped), plain)
        self.assertEqual(self.slow_calls(COUNT, options=trapped), plain + 400)

    def test_eager_rewriting_spares_the_first_traps(self):
        eager = ["--rewrite", "eager"]
        self.assertLess(self.slow_calls(options=eager), self.slow_calls() / 2)
        result = self.play("interrupted", COUNT, options=eager)
        self.assertIn(" 20 before, 20 after,", result.stderr)


class Shipped(Plugged):
    def failures(self, settings):
        return self.play("failures", f"fault,calls=getpgid,{settings}").stdout

    def test_fault_follows_its_seed(self):
        first = self.failures("probability=0.25,seed=1")
        self.assertEqual(self.failures("probability=0.25,seed=1"), first)
        self.assertNotEqual(self.failures("probability=0.25,seed=2"), first)
        self.assertIn(first.count("x"), range(70, 130))

    def test_fault_at_the_nth_call(self):
        self.assertEqual(self.failures("nth=3"), "..x" + "." * 397)

    def test_fault_by_group_with_a_named_error(self):
        script = "import socket; socket.socketpair()"
        result = self.run_with(["fault,calls=@network,error=EMFILE"], "python3", "-Ic", script, status=1)
        self.assertIn("Too many open files", result.stderr)

    def test_fault_delays(self):
        start = time.monotonic()
        self.assertEqual(self.failures("nth=1,delay=0.2"), "." * 400)
        self.assertGreaterEqual(time.monotonic() - start, 0.2)

    def test_clock_changes_what_programs_see(self):
        python = ["python3", "-Ic", "import time; print(int(time.time()))"]
        for command in [["date", "+%s"], ["env", "date", "+%s"], python, [compilers.go("now.go")]]:
            with self.subTest(command):
                seen = self.run_with([f"clock,freeze={FUTURE}"], *command, options=["--exec", "/bin/date"])
                self.assertEqual(int(seen.stdout), FUTURE)
                before = int(time.time())
                seen = self.run_with(["clock,shift=-365d"], *command, options=["--exec", "/bin/date"])
                self.assertTrue(before <= int(seen.stdout) + 365 * 86400 <= time.time())

    def test_clock_covers_the_vdso_rdtsc_and_deadlines(self):
        seen = self.play("clocks", f"clock,freeze={FUTURE}").stdout.split()
        self.assertEqual(list(map(int, seen)), [FUTURE] * 3 + [FUTURE * 10**9] * 2)

    def test_the_example_is_short_and_builds_as_the_guide_says(self):
        source = (sandbox.SOURCE / "plugins/example.c").read_text()
        self.assertLess(source.count("\n"), 40)
        for spec in ["example", plugins.compiled(source)]:
            self.assertIn(": /missing: error 2\n", self.run_with([spec], "cat", "/missing", status=1).stderr)


class Refusals(Plugged):
    def expect_refused(self, spec, reason):
        result = self.run_with([spec], "echo", "ran", status=125)
        self.assertEqual((result.stdout, result.stderr.count("\n")), ("", 1), result.stderr)
        self.assertIn(reason, result.stderr)

    def test_bad_names_and_settings(self):
        for spec, reason in [
            ("nothing", "unknown plugin 'nothing'"),
            ("./missing.so", "No such file or directory"),
            ("/etc/passwd", "not an ELF file"),
            ("/tmp", "not a regular file"),
            ("fault", "it needs calls"),
            ("fault,calls=opnat", "did you mean 'openat'"),
            ("fault,calls=read,sed=1", "did you mean 'seed'"),
            ("fault,calls=read,seed", "KEY=VALUE"),
            ("fault,calls=read,probability=2", "from 0 to 1"),
            ("fault,calls=read,error=ENOPE", "error takes"),
            ("fault,calls=read+getpid", "getpid never fails"),
            ("fault,calls=read,from=end", "from takes start or main"),
            ("clock", "either shift or freeze"),
            ("clock,shift=1y", "shift takes"),
            ("clock,shift=1,functions=main", "has no hook"),
        ]:
            with self.subTest(spec):
                self.expect_refused(spec, reason)

    def test_bad_libraries(self):
        good = "#include <lzbox/plugin.h>\nconst struct lz_plugin lz_plugin = {LZ_PLUGIN_VERSION};\n"
        uses_libc = good + 'int puts(const char *); void f(void) { puts(""); }'
        for source, options, reason in [
            ("int x;", {}, "does not define lz_plugin"),
            (good.replace("LZ_PLUGIN_VERSION", "99"), {}, "version 99"),
            (uses_libc, {}, "it needs 'puts'"),
            (uses_libc, {"without": ["-nostdlib"]}, "it needs libc.so.6"),
            (good + "void f(void) {}", {"extra": ["-fstack-protector-all"]}, "-fno-stack-protector"),
            (good + "_Thread_local int x;", {}, "thread-local"),
            (good + "int f(void) { return 0xef010f; }", {}, "the bytes of WRPKRU"),
            (good + '__asm__(".text; x: .quad x");', {}, "a relocation in its code"),
            (good + """__asm__(".section .both, \\"awx\\"; ret");""", {}, "its code is writable"),
            (good + "double f(double x) { return x * x; }", {"without": ["-mgeneral-regs-only"]}, "LZ_VECTORS"),
        ]:
            with self.subTest(reason):
                self.expect_refused(plugins.compiled(source, **options), reason)
