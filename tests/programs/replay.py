"""--record and --replay: real programs give the same output again, and a damaged recording runs nothing."""

import shutil
import signal
import unittest

import sandbox

SHELL = """
sort input | tr a-z A-Z | while read -r line; do echo "$$ $line"; done
date +%N; od -An -N8 -tx8 /dev/urandom; cat input
echo hidden > made; echo error >&2; echo reopened > /dev/stderr; (exec 3>&1 >/dev/null; echo lost; echo kept >&3)
sleep 100 & kill -KILL $!; wait $! 2>/dev/null; echo "killed $?"
trap 'echo trapped' USR1; kill -USR1 $$; sleep 0.01 & wait
yes | head -1; exit 7
"""
PYTHON = """
import mmap, os, random, signal, subprocess, threading, time
print(time.time(), time.monotonic(), random.random(), os.urandom(4), os.getpid(), os.environ["KEPT"])
print(hash("text"), set("abcdefgh"), hash(object()), hash((1, None)))
with open("input") as file:
    print(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)[:], file.read())
print(subprocess.run(["date", "+%N"], capture_output=True).stdout)
signal.signal(signal.SIGALRM, lambda *_: print("alarm", time.time()))
signal.setitimer(signal.ITIMER_REAL, 0.005)
threads = [threading.Thread(target=lambda: print(time.sleep(random.random() / 100), time.time())) for _ in range(4)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
time.sleep(0.02)
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()
        self.recording = sandbox.temp_folder() / "recording"
        (self.folder / "input").write_text("pear\napple\n")

    def lzbox(self, *arguments, **options):
        rules = ["--exec", "/usr/bin", "--exec", "/bin", "--write", self.folder, "--quiet"]
        return sandbox.run(sandbox.lzbox(*rules, *arguments), cwd=self.folder, **options)

    def record(self, *command, **options):
        return self.lzbox("--record", self.recording, *command, **options)

    def replay(self, *command, **options):
        return self.lzbox("--replay", self.recording, *command, **options)


class Programs(Case):
    def round_trip(self, *command, status=0, **options):
        """Replays in an empty folder, which must stay empty."""
        first = self.record(*command, **options)
        self.assertEqual(first.returncode, status, first.stderr)
        for path in self.folder.iterdir():
            path.unlink()
        again = self.replay()
        self.assertEqual((again.stderr, again.stdout, again.returncode), (first.stderr, first.stdout, status))
        self.assertEqual(list(self.folder.iterdir()), [])
        return first

    def test_shell_scripts_with_children(self):
        for shell in "sh", "bash":
            with self.subTest(shell):
                self.setUp()
                (self.folder / "script").write_text(SHELL)
                result = self.round_trip(shell, "script", status=7)
                self.assertRegex(result.stdout, r"(?s)APPLE.*pear\napple\nkept\nkilled 137\ntrapped\ny\n$")
                self.assertIn("error\nreopened\n", result.stderr)

    def test_python(self):
        (self.folder / "script.py").write_text(PYTHON)
        result = self.round_trip("--env", "KEPT=yes", sandbox.require_program("python3"), "script.py")
        self.assertRegex(result.stdout, r"(?s) yes\n.*b'pear.*alarm")

    def test_threads(self):
        self.assertEqual(len(self.round_trip(sandbox.helper("in_step_threads")).stdout.splitlines()), 201)

    def test_a_storm_of_signals(self):
        sandbox.require_real_processor()
        self.round_trip(sandbox.helper("in_step_signals"))

    def test_standard_input(self):
        self.assertEqual(self.round_trip("sort", input="b\na\n").stdout, "a\nb\n")

    def test_death_by_a_signal(self):
        self.round_trip("sh", "-c", "echo $$; kill -TERM $$", status=-signal.SIGTERM)

    def test_the_faults_of_another_plugin(self):
        self.round_trip("--plugin", "fault,calls=unlinkat,error=EBUSY,quiet=1", "rm", "input", status=1)

    def test_output_that_the_kernel_copies(self):
        with (sandbox.temp_folder() / "output").open("w") as output:
            self.record("cat", "input", stdout=output)
        self.assertEqual(self.replay().stdout, "pear\napple\n")

    def test_more_than_the_ring_holds(self):
        sandbox.require_real_processor()
        self.round_trip("dd", "if=/dev/zero", "of=/dev/null", "bs=5M", "count=8")

    def test_large_buffers_leave_the_vector_registers_alone(self):
        with (sandbox.temp_folder() / "output").open("w") as output:
            self.assertEqual(self.record(sandbox.helper("kept_vectors"), stdout=output).returncode, 0)
        self.assertEqual(self.replay().returncode, 0)

    def test_a_loop_without_calls_still_gets_its_signal(self):
        loop = "$SIG{ALRM} = sub { print 'rang'; exit }; syscall(38, 0, $_ = pack('q4', 0, 0, 0, 300000), 0); 1 while 1"
        self.assertEqual(self.record(sandbox.require_program("perl"), "-e", loop).stdout, "rang")
        result = self.replay()
        self.assertEqual(result.returncode, 125)
        self.assertIn("handled a signal between two system calls", result.stderr)

    def test_another_program_diverges(self):
        self.record("echo", "one two")
        self.assertEqual(self.replay("echo", "one two").stdout, "one two\n")
        result = self.replay("echo", "one too")
        self.assertEqual((result.returncode, result.stdout), (125, ""))
        self.assertIn(r'byte 5: the recording has "one two\n", and the replay has "one too\n"', result.stderr)

    def test_a_program_that_is_gone(self):
        shutil.copy(sandbox.require_program("echo"), self.folder)
        self.record("--exec", self.folder, "sh", "-c", "./echo; true")
        (self.folder / "echo").unlink()
        result = self.replay("--exec", self.folder)
        self.assertEqual(result.returncode, 125)
        self.assertIn("at execve: the recording succeeds, and the replay fails (No such file", result.stderr)


class Files(Case):
    def refuses(self, contents, reason):
        self.recording.write_bytes(contents)
        result = self.replay()
        self.assertEqual((result.returncode, result.stdout), (125, ""))
        self.assertRegex(result.stderr, f"^lzbox: cannot replay {self.recording}: .*{reason}")

    def test_a_cut_or_altered_recording(self):
        self.record("echo", "hello")
        whole = self.recording.read_bytes()
        for size in 1, 20, 24, 40, len(whole) // 2, len(whole) - 20, len(whole) - 1:
            self.refuses(whole[:size], "cut short")
        for at in *range(24, len(whole), len(whole) // 20), *range(len(whole) - 20, len(whole)):
            self.refuses(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "damaged")
        self.refuses(whole + b"\0", "goes on after its end")
        self.refuses(whole[:16] + b"\2" + whole[17:], "has format 2, and this lzbox reads format 1")
        self.refuses(b"hello\n", "not a recording")
        self.refuses(b"", "empty")

    def test_the_program_cannot_change_its_recording(self):
        self.recording = self.folder / "recording"
        first = self.record("sh", "-c", "echo x >> recording || echo refused")
        self.assertEqual((first.stdout, self.replay().stdout), ("refused\n", "refused\n"))
        self.assertEqual(self.recording.stat().st_mode & 0o777, 0o600)

    def test_a_program_that_is_not_found_loses_no_recording(self):
        self.recording.write_text("earlier")
        self.assertEqual((self.record("./missing").returncode, self.recording.read_text()), (127, "earlier"))

    def test_the_sample_of_format_1(self):
        source = sandbox.SOURCE / "tests/helpers/programs/sources/recorded.c"
        flags = ["-O1", "-static", "-nostdlib", "-fno-stack-protector", "-e", "begin", "-o", "recorded"]
        sandbox.run([sandbox.require_program("cc"), *flags, source], cwd=self.folder).check_returncode()
        self.recording = sandbox.SOURCE / "tests/samples/recording-1"
        result = self.replay("./recorded")
        self.assertEqual((result.stderr, result.returncode), ("", signal.SIGUSR1))
        self.assertEqual(result.stdout.split(), ["hello", "45f3435056685749", "00000be15b8ce474", "0000000000000300"])
