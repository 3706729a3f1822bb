"""--learn: what it folds, what it holds back, and what it does to an existing file."""

import os
import secrets
import shutil
import signal
import subprocess
import unittest

import probe
import sandbox


class Case(probe.Case):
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


class Learn(Case):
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
        for name, message in [("none/p.yaml", "No such file"), (".", "not a regular")]:
            result = self.lzbox("--learn", name, "echo", "ran")
            self.assertEqual((result.returncode, result.stdout), (125, ""))
            self.assertIn(message, result.stderr)


class Tomorrow(Case):
    """What was learned from some names holds for the next ones."""

    def test_numbered_names_become_their_folder_or_a_pattern(self):
        self.make("db/version", "db/wal/0007", "db/tables/5/1", "out/notes")
        job = "read v <db/version; echo >db/wal/{0}; mkdir -p db/tables/{1}; echo >db/tables/{1}/9; echo >out/day-{0}.log"
        rules = self.learn(job.format("0008", 5))
        self.assertCountEqual(rules["write"], ["./db/tables", "./db/wal", "'./out/day-[0-9]*.log'"])
        self.assert_replays(job.format("0009", 70000))

    def test_a_pattern_never_covers_an_input_or_a_secret(self):
        self.make("a/1000.csv", "b/1000.key")
        rules = self.learn("cat a/1000.csv >a/2000.csv; echo >b/2000.key")
        self.assertCountEqual(rules["write"], ["./a/2000.csv", "./b/2000.key"])

    def test_a_servers_data_folder_is_one_rule_unless_it_holds_code(self):
        job = "cat db/setup.{} >db/server.pid; echo >db/wal/0002; echo >db/tables/2"
        self.make("db/setup.conf", "db/setup.py", "db/wal/0001", "db/tables/1")
        (self.folder / "db").chmod(0o700)
        self.assertEqual(self.learn(job.format("conf"))["write"], ["./db"])
        self.assertNotIn("./db", self.learn(job.format("py"))["write"])

    def test_many_names_give_one_rule_wherever_they_are(self):
        """No random word has an m, since one that spells "tmp" rightly gets a pattern of its own."""
        self.make("alone/first", "beside/input", "beside/a.key")
        count = 300 if "LZBOX_EMULATED" in os.environ else 3000
        script = f"""/usr/bin/python3 -I -S -c 'if True:
            import random, string
            open("beside/input"), open(f"beside/tmp{{random.getrandbits(67) | 1 << 67:x}}.blob", "w")
            for number in random.sample(range(10 ** 9), {count}):
                word = "".join(random.choices(string.ascii_letters.replace("m", "") + string.digits, k=20))
                for name in f"alone/{{word}}", f"beside/part-{{number}}.dat", f"beside/{{word}}.blob": open(name, "w")'"""
        self.assertEqual(len(self.learn(script)["write"]), 3, self.learned.read_text()[:2000])
        self.assert_replays(script)

    def test_a_file_without_a_name_in_tmp_gives_a_private_one(self):
        self.make("input")
        script = "/usr/bin/python3 -I -S -c 'import tempfile; tempfile.TemporaryFile()'; t=$(mktemp); cat input >$t; rm $t"
        rules = self.learn(script)
        self.assertEqual((rules["private"], rules.get("write"), rules["read"]), (["/tmp"], None, ["./input"]))
        self.assert_replays(script)

    def test_a_random_name_that_starts_like_a_numbered_one(self):
        """Python's letters include the underscore."""
        name = f"/tmp/7_{secrets.token_hex(2)}zq"
        create = f'import os; os.open("{name}", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600); os.unlink("{name}")'
        rules = self.learn(f"/usr/bin/python3 -I -S -c '{create}'")
        self.assertEqual(rules["write"], ["'/tmp/????????'"])

    def test_systemds_variables_are_kept_and_name_the_program(self):
        script = 'test "$LISTEN_PID $LISTEN_FDS $SECRET" = "$$ 1 "'
        self.environment.update(LISTEN_FDS="1", SECRET="x")
        for options in ["--learn", self.learned], ["--profile", self.learned]:
            command = ["sh", "-c", 'LISTEN_PID=$$ exec "$@"', "sh", *sandbox.lzbox(*options, "sh", "-c", script)]
            self.assertEqual(sandbox.run(command, env=self.environment).returncode, 0, options)

    @unittest.skipUnless(sandbox.IS_ROOT, "only root has capabilities")
    def test_just_the_capabilities_that_were_used(self):
        self.make("mine", "theirs")
        shutil.chown(self.folder / "theirs", 65534)
        self.assertNotIn("capabilities", self.learn("chown 0 mine; chmod 644 mine; cat theirs >mine"))
        script = "echo >>theirs; chown 1 mine; /usr/bin/python3 -I -S -c 'import os; os.setgid(1); os.setuid(1)'"
        self.assertEqual(self.learn(script)["capabilities"], ["chown", "dac_override", "setgid", "setuid"])
        self.assert_replays(script)


class Update(Case):
    JOB = "read a <a; echo >new; true"

    def update(self, text):
        self.learned.write_text(text)
        (self.folder / "a").write_text("\n")
        return self.run_with("--profile", self.learned, "--learn", self.learned, "sh", "-c", self.JOB)

    def test_a_profile_of_any_style_gains_the_rules_and_keeps_its_text(self):
        for text in [
            "include: base",
            "# mine é\ninclude: [base]\nfiles:\n  read:  # why\n  - old  # so\n  deny: x\njit: true\n",
            "include: base\nfiles:\n    read: old # so\n    write:\n# end\n",
            "include: base\r\nfiles: {read: [é, old,], deny: x}\r\n",
            '{"include": "base", "files": {"write": "old", "read": []}}',
            "{include: base}",
            "include: base\nfiles:\nenv: {}\n",
        ]:
            with self.subTest(text):
                result = self.update(text)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                self.assert_replays(self.JOB)
                updated = self.learned.read_text()
                rest = iter(updated)
                self.assertTrue(all(letter in rest for letter in text.replace("\r", "")), updated)
                self.assertEqual((self.update(updated).returncode, self.learned.read_text()), (0, updated))

    def test_a_list_that_is_shared_by_an_alias_is_left_alone(self):
        text = "include: base\nfiles: {read: &both [old], exec: *both}\n"
        result = self.update(text)
        self.assertEqual((result.returncode, self.learned.read_text()), (125, text))
        (partial,) = self.folder.glob("learned.yaml.partial-*")
        self.assertIn(str(partial), result.stderr)
        self.assertIn(f"{self.folder}/new", partial.read_text())


class FromAudit(Case):
    def test_the_log_of_a_permissive_run_gives_a_profile_that_replays(self):
        self.make("a", "odd/\udcff")
        script = "cat a odd/* >job-$$.out; rm $(mktemp -p .)"
        self.run_with("--permissive", "--audit", "audit", "sh", "-c", script)
        with open(self.folder / "audit", "a") as log:
            log.write('{"version":1,"ti')
        result = self.run_with("--learn", self.learned, "--from", "audit")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"audit:\d+: this line is no audit record")
        self.assert_replays(script)

    @unittest.skipUnless(sandbox.IS_ROOT, "only root has capabilities")
    def test_a_capability(self):
        self.make("a")
        self.run_with("--write", "a", "--audit", "audit", "chown", "1", "a")
        self.run_with("--learn", self.learned, "--from", "audit")
        self.assertIn("capabilities:\n  - chown\n", self.learned.read_text())

    def test_bad_input_loses_nothing(self):
        self.learned.write_text("precious")
        self.make("text")
        for words, message in [
            (["--from", "none"], "cannot read the audit log none: No such file"),
            (["--from", "text"], "text:1: this is not an audit log"),
            (["--from", self.learned], "it is the audit log"),
            (["--from", "text", "true"], "--from runs no program"),
        ]:
            result = self.run_with("--learn", self.learned, *words)
            self.assertEqual((result.returncode, self.learned.read_text()), (125, "precious"))
            self.assertIn(message, result.stderr)
        self.assertIn("--from needs --learn", self.run_with("--from", "text").stderr)
