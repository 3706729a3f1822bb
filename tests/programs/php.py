"""PHP compiles into shared memory, which it makes writable and executable in turn."""

import unittest

import sandbox
import unconfined

SCRIPT = """<?php
function step($n) { return $n % 2 ? 3 * $n + 1 : intdiv($n, 2); }
function length($n) { for ($steps = 0; $n > 1; $steps++) $n = step($n); return $steps; }
function longest($limit) { for ($best = 0; $limit > 0; $limit--) $best = max($best, length($limit)); return $best; }
echo longest(300), " ";
if (pcntl_fork() == 0) exit(longest(30));
pcntl_wait($status);
$jit = opcache_get_status()["jit"];
echo pcntl_wexitstatus($status), " ", longest(3000), " ", $jit["buffer_free"] < $jit["buffer_size"] ? "compiled" : "";
"""


class Php(unittest.TestCase):
    def test_jit(self):
        php, folder = sandbox.require_program("php"), sandbox.temp_folder()
        (folder / "main.php").write_text(SCRIPT)
        sandbox.give_to_user(folder)
        for mode in "tracing", "function":
            settings = ["enable_cli=1", "jit_buffer_size=8M", f"jit={mode}", f"lockfile_path={folder}"]
            settings.append("file_update_protection=0")
            command = [php, "-n", "-dzend_extension=opcache", *(f"-dopcache.{each}" for each in settings), "main.php"]
            for prefix in [], sandbox.lzbox("--write", folder, "--"):
                with self.subTest(mode, sandboxed=bool(prefix)):
                    result = sandbox.run([*prefix, *command], as_user=True, cwd=folder, env=unconfined.ENVIRONMENT)
                    self.assertEqual((result.returncode, result.stdout), (0, "127 111 216 compiled"), result.stderr)
