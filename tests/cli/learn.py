"""--learn: what it folds, what it holds back, and what it does to an existing file."""

import os
import signal
import subprocess

import probe
import sandbox


class Learn(probe.Case):
    def setUp(self):
        super().setUp()
        self.learned = self.folder / "learned.yaml"
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder / "home")}

    def run_with(self, *arguments):
        return sandbox.run(sandbox.lzbox(*arguments), cwd=self.folder, env=self.environment)

    def learn(self, script, *options):
        """Returns the rules as {key: [rule]}, with the working folder as a dot."""
        result = self.run_with("--learn", self.learned, *options, "sh", "-c", script)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        rules = {}
        for line in self.learned.read_text(encoding="utf-8").replace(str(self.folder), ".").splitlines():
            if line.endswith(":"):
                items = rules.setdefault(line.strip(" :"), [])
            elif line.lstrip().startswith("- "):
                items.append(line.split("  #")[0].strip()[2:])
        return rules

    def assert_replays(self, script):
        result = self.run_with("--profile", self.learned, "sh", "-c", script)
        self.assertEqual((result.returncode, result.stderr), (0, ""), self.learned.read_text())

    def test_siblings_are_folded_only_where_that_is_safe(self):
        folders = ["data", "home", "home/.config", "keys"]
        self.make(*[f"{folder}/{name}" for folder in folders for name in "abc"], "keys/deep/a.key")
        script = f"cat {' '.join(folder + '/?' for folder in folders)} /etc/hosts /etc/profile /etc/shells"
        read = self.learn(script)["read"]
        single = [f"./{folder}/{name}" for folder in folders[1:] for name in "abc"]
        self.assertCountEqual(read, ["./data", *single, "/etc/hosts", "/etc/profile", "/etc/shells"])
        self.assert_replays(script)

    def test_what_was_only_read_does_not_become_writable(self):
        self.make("work/input")
        rules = self.learn("cat work/input >work/a; echo >work/b; echo >work/c; ls /usr/share . >/dev/null")
        self.assertEqual((rules["write"], rules["list"]), (["./work/a", "./work/b", "./work/c"], ["."]))

    def test_a_secret_that_was_read_is_only_a_comment(self):
        self.make("home/.ssh/config", "denied")
        rules = self.learn("cat home/.ssh/config denied; chmod 755 home", "--deny", "denied")
        self.assertEqual((rules["read"], rules["write"], rules["deny"]), ([], [], ['"./denied"']))
        self.assertIn(f"# - {self.folder}/home/.ssh/config  # this would give away", self.learned.read_text())

    def test_random_names_and_pids_become_patterns(self):
        script = "d=$(mktemp -d -p .) && echo >$d/x && rm -r $d && echo >job-$$.pid && cat /proc/$$/comm"
        rules = self.learn(script)
        self.assertEqual(rules["write"], ["'./job-[0-9]*.pid'", "'./tmp.??????????'"])
        self.assertIn("'/proc/[0-9]*/comm'", rules["read"])
        self.assert_replays(script)

    def test_odd_names_stay_text_and_match_only_themselves(self):
        names = ["1/a b*", "2/it's ${X} ", "3/\n\x1b", "4/\udcff", "5/é\u2028#: x"]
        self.make(*names, "1/a bc")
        script = "cat 1/*\\* [2-5]/*"
        self.assertEqual(len(self.learn(script)["read"]), len(names))
        self.assertTrue(self.learned.read_text(encoding="utf-8").replace("\n", "").isprintable())
        self.assert_replays(script)
        self.assertEqual(self.run_with("--profile", self.learned, "--explain", "read", "1/a bc").returncode, 1)

    def test_options_go_into_the_profile(self):
        self.make("file")
        script = 'read line <file; test "$A" = \'${b}"\''
        rules = self.learn(script, "--read", "file", "--env", 'A=${b}"', "--capability", "kill")
        self.assertEqual((rules["read"], rules["capabilities"]), (["./file"], ['"kill"']))
        self.assert_replays(script)

    def test_a_daemon_is_followed(self):
        self.make("late")
        script = "exec 3<&0; (read line <&3; read line <late; true) >/dev/null 2>&1 &"
        command = sandbox.lzbox("--learn", self.learned, "sh", "-c", script)
        with sandbox.start(command, cwd=self.folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            self.assertEqual(process.wait(), 0)
            self.assertNotIn("/late", self.learned.read_text())
            process.stdin.close()
            sandbox.wait_until(lambda: "/late" in self.learned.read_text(), "the daemon's rule")

    def test_a_failed_run_leaves_an_existing_file(self):
        self.learned.write_text("precious")
        for command, status in [(["no-such-program"], 127), (["sh", "-c", "echo >learned.yaml"], 2)]:
            self.assertEqual(self.run_with("--learn", self.learned, *command).returncode, status)
            self.assertEqual(self.learned.read_text(), "precious")
        (draft,) = self.folder.glob("learned.yaml.partial-*")
        self.assertIn("include: [base]", draft.read_text())
        self.assertEqual(self.learn("true"), {})

    def test_an_interrupted_run_leaves_an_existing_file(self):
        self.learned.write_text("precious")
        command = sandbox.lzbox("--learn", self.learned, "sh", "-c", "echo; exec sleep 1000")
        for send, number in [(os.killpg, signal.SIGTERM), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)]:
            with sandbox.start(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
                process.stdout.readline()
                send(process.pid, number)
                process.communicate()
            self.assertEqual((process.returncode, self.learned.read_text()), (-number, "precious"))

    def test_a_bad_name_is_refused_before_the_run(self):
        for name, message in [("none/p.yaml", "No such file"), (".", "not a regular"), ("p.yaml", "include itself")]:
            result = self.lzbox("--learn", name, "echo", "ran")
            self.assertEqual((result.returncode, result.stdout), (125, ""))
            self.assertIn(message, result.stderr)
