"""--follower: versions stay in step, touch nothing, and are reported when they do not while the leader serves on."""

import functools
import signal
import socket
import subprocess
import unittest
from pathlib import Path

import nginx_site
import sandbox
import servers


@functools.cache
def version(level, flaw="(void)0"):
    program = sandbox.temp_folder() / "version"
    source = sandbox.SOURCE / "tests/helpers/programs/sources/version.c"
    flags = [level, "-D_GNU_SOURCE", f"-DFLAW={flaw}"]
    sandbox.run([sandbox.require_program("cc"), *flags, "-o", program, source]).check_returncode()
    return program


def following(*commands):
    return [word for command in commands for word in ("--follower", command)]


class Versions(unittest.TestCase):
    def command(self, followers):
        self.folder = sandbox.temp_folder()
        return sandbox.lzbox("--write", self.folder, *following(*followers), version("-O2"))

    def serve(self, lines, *followers):
        """Returns the reports. The leader must have answered each line, and have been alone in writing its file."""
        result = sandbox.run(self.command(followers), input="".join(f"{line}\n" for line in lines), cwd=self.folder)
        self.assertEqual((result.returncode, len(result.stdout.splitlines())), (3, len(lines)), result.stderr)
        self.assertEqual((self.folder / "count").read_text(), str(len(lines)).ljust(len(lines), "0"))
        return result.stderr

    def test_other_builds_stay_in_step(self):
        self.assertEqual(self.serve(["a", "child", "flaw", "b"], version("-O0"), version("-Os")), "")

    def test_other_bytes_end_only_that_follower(self):
        report = self.serve(["a", "flaw", "b"], version("-O0"), version("-O0", "count++"))
        self.assertRegex(
            report,
            r"^lzbox: follower 2 \(.*\) diverged in process \d+, at write, argument 2, byte 7: "
            r'the leader has "answer 2 at \d+\\n", and the follower has "answer 3 at \d+\\n"\n$',
        )

    def test_another_call_is_not_made(self):
        report = self.serve(["flaw", "b"], version("-O0", 'unlink("count")'))
        self.assertIn("and the follower calls unlink", report)

    def test_a_crash(self):
        crashing = version("-O0", "*(volatile int *)0 = 0")
        self.assertIn("crashed: it was killed by SIGSEGV", self.serve(["flaw", "b"], crashing))
        self.assertRegex(self.serve(["child", "b"], crashing), r"crashed: its counterpart of process \d+")

    def test_a_crash_with_a_handler(self):
        crashing = version("-O0", "signal(SIGSEGV, _exit); *(volatile int *)0 = 0")
        leader = version("-O2", "signal(SIGSEGV, _exit)")
        result = sandbox.run([*self.command([crashing])[:-1], leader], input="flaw\n", cwd=self.folder)
        self.assertEqual(result.returncode, 3)
        self.assertIn("crashed with SIGSEGV, and its handler diverged", result.stderr)

    def test_a_report_does_not_wait_for_the_end(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with sandbox.start(self.command([version("-O0", "count++")]), cwd=self.folder, **pipes) as leader:
            print("flaw", file=leader.stdin, flush=True)
            self.assertIn("diverged", leader.stderr.readline())
            self.assertIn("answer 2", leader.communicate("b\n", sandbox.TIMEOUT)[0])

    def test_a_stall_with_a_full_ring(self):
        sandbox.require_real_processor()
        self.assertIn("stalled", self.serve(["flaw", "flood", "b"], version("-O0", "for (;;)")))

    def test_threads_and_signals(self):
        threads = sandbox.helper("in_step_threads")
        result = sandbox.run(sandbox.lzbox(*following(threads), threads))
        self.assertEqual((result.returncode, result.stderr, len(result.stdout.splitlines())), (0, "", 201))

    def test_thread_local_storage_has_the_same_address_and_the_stack_another(self):
        if Path("/proc/sys/kernel/randomize_va_space").read_text() == "0\n":
            self.skipTest("this machine has no ASLR")
        for expression, is_same in ("&errno", True), ("&count", False):
            program = version("-O0", f'printf("%p ", (void *){expression})')
            result = sandbox.run([*self.command([program])[:-1], program], input="flaw\n", cwd=self.folder)
            self.assertEqual("diverged" not in result.stderr, is_same, result.stderr)

    def test_a_follower_may_add_mallocs_call_for_a_key(self):
        self.assertEqual(self.serve(["flaw"], version("-O0", "getrandom(&(long){0}, 8, GRND_NONBLOCK)")), "")

    def test_each_finds_its_own_stack(self):
        program = version("-O0", "pthread_attr_t found; count += pthread_getattr_np(pthread_self(), &found)")
        result = sandbox.run([*self.command([program])[:-1], program], input="flaw\n", cwd=self.folder)
        self.assertEqual((result.stdout[:9], result.stderr), ("answer 1 ", ""))

    def test_bad_options_run_nothing(self):
        for options, reason in (
            (following("./missing"), "--follower: cannot run ./missing"),
            (following("a | b"), "--follower takes a program"),
            (following(""), "--follower takes a program"),
            (following(*["true"] * 9), "at most 8"),
            (["--record", "/missing/file"], "cannot write the recording to /missing/file"),
            (["--record", "a", "--replay", "b"], "--replay goes with no option"),
            (["--plugin", "follow"], "use it through --follower"),
        ):
            result = sandbox.run(sandbox.lzbox(*options, "echo", "ran"))
            self.assertEqual((result.returncode, result.stdout), (125, ""))
            self.assertIn(reason, result.stderr)


class Servers(unittest.TestCase):
    """Each follows itself, at other addresses."""

    def serve(self, words, configuration, converse, stop):
        sandbox.require_real_processor()
        folder, port = sandbox.temp_folder(), sandbox.free_port()
        (folder / "conf").write_text(configuration.format(port=port, folder=folder))
        (folder / "file").write_text("contents")
        command = [sandbox.require_program(words[0]), *words[1:]]
        rules = ["--quiet", "--write", folder, "--bind", f"tcp:{servers.HOST}:{port}"]
        leader = sandbox.lzbox(*rules, *following(" ".join(command)), *command)
        with servers.running(leader, folder, lambda: servers.accepts(port), stop):
            converse(port)
        self.assertNotIn("lzbox:", (folder / "output").read_text())

    def get_files(self, port):
        self.assertEqual({nginx_site.get(port, "/file") for _ in range(100)}, {(200, b"contents")})

    def count(self, port):
        with socket.create_connection((servers.HOST, port), sandbox.TIMEOUT) as client:
            for number in range(1, 500):
                client.sendall(b"INCR counter\r\n")
                self.assertEqual(client.recv(64), b":%d\r\n" % number)

    def test_redis(self):
        self.serve(["redis-server", "./conf"], "bind 127.0.0.1\nport {port}", self.count, signal.SIGTERM)

    def test_lighttpd(self):
        configuration = 'server.bind = "127.0.0.1"\nserver.port = {port}\nserver.document-root = "{folder}"'
        self.serve(["lighttpd", "-D", "-f", "conf"], configuration, self.get_files, signal.SIGINT)

    def test_nginx(self):
        folders = "".join(f"{name}_temp_path t; " for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        configuration = "daemon off; worker_processes 2; pid pid; events {{}} http {{ access_log log; sendfile on; "
        configuration += folders + "server {{ listen 127.0.0.1:{port}; root {folder}; }} }}"
        self.serve(["nginx", "-p", ".", "-e", "errors", "-c", "conf"], configuration, self.get_files, signal.SIGTERM)
