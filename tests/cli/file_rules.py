"""readonly, mask, quiet and private; the parents of a write rule; and what access says of writing."""

import glob
import json
import os

import probe
import sandbox

SOCKET_NAMES = """[(server := socket.socket(1)).bind('shared/s'), server.listen(), (client := socket.socket(1)),
    client.connect(os.path.abspath('shared/s')), (named := socket.socket(1)).bind(os.path.abspath('shared/t')),
    named.getsockname()][-1]"""


class FileRules(probe.Case):
    def test_readonly_wins_whatever_the_order(self):
        self.make("w/deep/.git/config", "w/file")
        attempts = {"read('w/deep/.git/config')": "w/deep/.git/config", "write('w/file')": None}
        attempts |= {"write('w/deep/.git/config')": "EACCES", "os.mkdir('w/.git')": "EACCES"}
        self.assert_outcomes(attempts, "--readonly", "**/.git", "--write", "w")
        self.assertIn("denied by --readonly **/.git", self.stderr)

    def test_a_masked_file_reads_as_empty_with_no_message(self):
        self.make("w/.env", "w/real", "w/sub/file", "w/denied/.env")
        (self.folder / "w/sub/.env").symlink_to("../real")
        (self.folder / "w/to-env").symlink_to(".env")
        for more in "", ", hide_metadata: true":
            self.profile = f"files: {{write: w, mask: '**/.env', deny: w/denied{more}}}\n"
            empty = {f"read('w/{name}')": "" for name in (".env", "sub/.env", "to-env")}
            self.assert_outcomes({**empty, "read('w/real')": "w/real", "read('w/none/.env')": "ENOENT"})
            self.assertNotIn(".env", self.stderr)
            self.assert_outcomes({"write('w/.env')": "EACCES", "read('w/denied/.env')": "EACCES"})
        answer = self.lzbox("--explain", "read", "w/.env")
        self.assertEqual(answer.returncode, 1)
        self.assertIn("denied by p.yaml:2, so it reads as an empty file", answer.stdout)

    def test_a_quiet_denial_is_only_audited(self):
        self.make("telemetry/file", "other")
        self.profile = "files: {quiet: telemetry}\n"
        attempts = {"read('telemetry/file')": "EACCES", "os.mkdir('telemetry/new')": "EACCES"}
        self.assert_outcomes({**attempts, "read('other')": "EACCES"}, "--audit", "log", "--summary")
        self.assertNotIn("telemetry", self.stderr)
        self.assertIn("other", self.stderr)
        paths = [json.loads(line)["path"] for line in (self.folder / "log").read_text().splitlines()]
        self.assertIn(f"{self.folder}/telemetry/file", paths)

    def test_a_write_rule_lets_its_missing_parents_be_made(self):
        self.profile = "files: {write: [a/b/out, 'logs/day/*.log', c/d/out], readonly: c}\n"
        attempts = {
            "write('a')": "EACCES",
            "os.symlink('/', 'a')": "EACCES",
            "os.makedirs('a/b/out') or write('a/b/out/file')": None,
            "os.makedirs('logs/day') or write('logs/day/1.log')": None,
            "os.mkdir('a/other')": "EACCES",
            "write('a/b/file')": "EACCES",
            "os.mkdir('c')": "EACCES",
        }
        self.assert_outcomes(attempts)

    def test_access_answers_as_an_open_would(self):
        self.make("ro/file", "rw/file", "rw/.git/file", "run/keep")
        self.profile = "files: {read: ., write: [rw, run/app.pid], readonly: rw/.git}\n"
        writable = {"ro": False, "ro/file": False, "rw": True, "rw/file": True, "rw/.git/file": False, ".": False}
        writable |= {"run": True, "run/keep": False, "/dev/stdout": True, "/dev/null": True, "none": False}
        self.assert_outcomes({f"os.access({name!r}, os.W_OK)": answer for name, answer in writable.items()})
        self.assert_outcomes({"os.access('ro/file', os.R_OK)": True})
        self.assertEqual(self.stderr, "")
        self.assert_outcomes({"os.access('ro/file', os.W_OK)": True}, "--permissive")


class PrivateFolders(probe.Case):
    def setUp(self):
        super().setUp()
        self.make("shared/old", "shared/project/deep/file")
        (self.folder / "shared").chmod(0o1777)

    def leftovers(self):
        return glob.glob(f"{self.folder}/shared/lzbox-*")

    def test_it_is_new_and_keeps_the_name_that_the_program_used(self):
        shared = f"{self.folder}/shared"
        attempts = {
            "os.listdir('shared')": [],
            "read('shared/old')": "ENOENT",
            "os.makedirs('shared/a/b') or write('shared/a/b/new', 'text') or read('shared/a/../a/b/new')": "text",
            SOCKET_NAMES: f"{shared}/t",
            "os.readlink(f'/proc/self/fd/{os.open(\"shared/a\", os.O_PATH)}')": f"{shared}/a",
            "os.chdir('shared/a') or [os.getcwd(), os.path.realpath('b')]": [f"{shared}/a", f"{shared}/a/b"],
            "read(f'/proc/{os.getpid()}/task/{os.getpid()}/cwd/b/new')": "text",
            "os.chdir('../..') or os.getcwd()": str(self.folder),
        }
        self.assert_outcomes(attempts, "--private", "shared")
        sandbox.wait_until(lambda: not self.leftovers(), "the folder's removal")
        self.assertEqual(sorted(os.listdir(shared)), ["old", "project"])

    def test_a_path_that_another_rule_names_stays_real(self):
        self.profile = "files: {private: shared, read: shared/project/deep, write: shared/out}\n"
        attempts = {
            "os.listdir('shared/project')": ["deep"],
            "read('shared/project/deep/file')": "shared/project/deep/file",
            "write('shared/project/deep/file')": "EACCES",
            "write('shared/out', 'kept')": None,
            "os.chdir('shared/project/deep') or read('../../old')": "ENOENT",
        }
        self.assert_outcomes(attempts)
        self.assertEqual((self.folder / "shared/out").read_text(), "kept")
        for target, status in ("shared/anything", 0), ("shared/project/deep/file", 1):
            answer = self.lzbox("--explain", "write", target)
            self.assertEqual(answer.returncode, status)
            self.assertIn(f" write {self.folder}/{target}: ", answer.stdout)

    def test_the_working_folder_inside_tmp(self):
        script = "echo a >/tmp/new; cat /tmp/new $PWD/shared/old; echo; ls /tmp | wc -l; mktemp | cut -c 1-9"
        result = self.lzbox("--private", "/tmp", "--read", ".", "--exec", "/usr/bin", "sh", "-ec", script)
        self.assertEqual((result.stdout, result.stderr), ("a\nshared/old\n2\n/tmp/tmp.\n", ""))

    def test_the_suggested_rule_works(self):
        script = "cp /bin/true shared/tool && shared/tool"
        options = ["--private", "shared", "--exec", "/usr/bin"]
        self.assertIn(f"--exec {self.folder}/shared/tool", self.lzbox(*options, "sh", "-c", script).stderr)
        self.assertEqual(self.lzbox(*options, "--exec", "shared/tool", "sh", "-c", script).returncode, 0)

    def test_what_the_program_leaves_is_removed_and_no_link_is_followed(self):
        deep = "/".join(["n" * 200] * 25)
        script = f"cd shared; ln -s {self.folder} up; mkdir -p shut/in {deep}; touch shut/in/file; chmod 0 shut/in shut"
        sandbox.give_to_user(self.folder)
        result = self.lzbox("--private", "shared", "--exec", "/usr/bin", "sh", "-ec", script, as_user=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        sandbox.wait_until(lambda: not self.leftovers(), "the folder's removal")
        self.assertTrue((self.folder / "shared/old").exists())

    def test_bad_values(self):
        for files, message in [
            ("private: 'a*'", "a private folder cannot name 'a*'"),
            ("private: shared/old", "it is not an ordinary folder"),
            ("private: [shared, shared/project]", "one lies in the other"),
            ("private: shared/project, redirect: {shared: elsewhere}", "is redirected"),
        ]:
            with self.subTest(files):
                self.profile = f"files: {{{files}}}\n"
                result = self.lzbox("true")
                self.assertEqual(result.returncode, 125)
                self.assertRegex(result.stderr, r"p\.yaml:2:\d+: ")
                self.assertIn(message, result.stderr)
