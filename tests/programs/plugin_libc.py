"""Plugins that lzbox-cc and lzbox-c++ build: the examples are exact with 16 threads, under signals and forks."""

import collections
import contextlib
import gzip
import sqlite3
import unittest

import plugins
import sandbox

EXAMPLES = sandbox.SOURCE / "examples/plugins"
THREADS, ROUNDS, FORKS, CHILD_ROUNDS = 16, 100, 3, 10
CXX = """#include <condition_variable>
#include <cstdio>
#include <fstream>
#include <lzbox/plugin.h>
#include <mutex>
static const char *start(const char *)
{
    std::recursive_mutex twice;
    std::mutex plain;
    std::lock_guard<std::recursive_mutex> first(twice), second(twice);
    std::unique_lock<std::mutex> held(plain);
    const bool late = std::condition_variable().wait_for(held, std::chrono::milliseconds(1)) == std::cv_status::timeout;
    double number = 0;
    std::ofstream(lz_setting("out")) << 3.5;
    std::ifstream(lz_setting("out")) >> number;
    std::printf("%ld %g %d\\n", lz_own_call(1, LZ_ARGS(1, "text", 4)), number, late);
    return nullptr;
}
const struct lz_plugin lz_plugin = {.version = LZ_PLUGIN_VERSION, .start = start, .files = "out"};
"""


class WithLibc(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()

    def play(self, scene, plugin):
        result = sandbox.run(sandbox.lzbox("--plugin", plugin, sandbox.helper("observed"), scene), cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_the_life_of_its_libc(self):
        plugin = plugins.with_libc(sandbox.SOURCE / "tests/helpers/programs/sources/libc_plugin.c", "-lm")
        self.assertEqual(self.play("tour", f"{plugin},out=out").stderr, "lzbox: libc_plugin.so: observed 1 0 1 1\n")
        thread = ["call 101", "thread ended after 101"]
        ending = ["call 102", "destructed after 102"]
        lines = (self.folder / "out").read_text().splitlines()
        self.assertEqual(lines, ["constructed 1.414", "call 101", *thread, *thread, *ending, *ending])

    def test_calls_go_to_sqlite(self):
        sandbox.require_real_processor()
        plugin = plugins.with_libc(EXAMPLES / "calls_to_sqlite.c", "-lsqlite3")
        in_handlers = int(self.play("crowd", f"{plugin},folder=log,calls=getsid+getpgid").stdout)
        with contextlib.closing(sqlite3.connect(self.folder / "log/calls.db")) as database:
            by_thread = database.execute("select count(*) from calls where name = 'getpgid' group by thread").fetchall()
            handlers = database.execute("select count(*) from calls where name = 'getsid'").fetchone()
        self.assertEqual(collections.Counter(by_thread), {(ROUNDS * FORKS,): THREADS, (CHILD_ROUNDS,): THREADS * FORKS})
        self.assertEqual(handlers, (in_handlers,))

    def test_writes_are_compressed(self):
        plugin = plugins.with_libc(EXAMPLES / "compress_writes.c", "-lz")
        self.play("crowd", f"{plugin},to=copy.gz,fd=9")
        lines = gzip.decompress((self.folder / "copy.gz").read_bytes()).decode().splitlines()
        parts = [("parent", ROUNDS), ("child", CHILD_ROUNDS)]
        wanted = [f"{name} {thread} {i}" for name, rounds in parts for thread in range(THREADS) for i in range(rounds)]
        self.assertEqual(sorted(lines), sorted(wanted * FORKS))

    def test_cxx_throws(self):
        sandbox.require_real_processor()
        plugin = plugins.with_libc(EXAMPLES / "quota.cc")
        lines = self.play("crowd", f"{plugin},calls=getpgid,each=4").stderr.splitlines()
        counts = [CHILD_ROUNDS] * (THREADS * FORKS) + [THREADS * ROUNDS * FORKS]
        self.assertEqual(lines, [f"lzbox: quota.so: getpgid: {count} made, {count - 4} refused" for count in counts])
        refused = sandbox.run(sandbox.lzbox("--plugin", f"{plugin},calls=write,each=x", "true"))
        self.assertEqual(refused.stderr, "lzbox: plugin quota.so: each takes a whole number\n")

    def test_the_header_and_the_standard_library_of_cxx(self):
        sandbox.require_real_processor()
        source = self.folder / "mine.cc"
        source.write_text(CXX)
        result = self.play("tour", f"{plugins.with_libc(source, '-Wall', '-Werror')},out=out")
        self.assertEqual((result.stdout, result.stderr), ("text", "lzbox: mine.so: 4 3.5 1\n"))

    def test_a_shell_with_children(self):
        plugin = plugins.with_libc(EXAMPLES / "compress_writes.c", "-lz")
        script = "echo a; /bin/echo b; (echo c); exec /bin/echo d"
        command = sandbox.lzbox("--exec", "/bin/echo", "--plugin", f"{plugin},to=copy.gz", "sh", "-c", script)
        self.assertEqual(sandbox.run(command, cwd=self.folder).stdout, "a\nb\nc\nd\n")
        self.assertEqual(
            sorted(gzip.decompress((self.folder / "copy.gz").read_bytes()).split()), [b"a", b"b", b"c", b"d"]
        )
