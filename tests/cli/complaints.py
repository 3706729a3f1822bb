"""What users of sandboxes most often trip over, as a running program meets it. rules.py has the renames."""

import os

import probe


class Complaints(probe.Case):
    def test_a_rule_that_names_a_symbolic_link(self):
        self.make("releases/2/page", "releases/1/page")
        (self.folder / "current").symlink_to("releases/2")
        self.profile = "files: {read: current}"
        page = "releases/2/page"
        self.assert_outcomes({"read('current/page')": page, f"read('{page}')": page, "read('releases/1/page')": "EACCES"})

    def test_two_spellings_of_one_folder(self):
        self.make("real/file", "real/secret")
        (self.folder / "alias").symlink_to("real")
        spellings = ["real", "alias", "./real/", "real/../alias/.", f"/{self.folder}//real"]
        expected = {f"read('{folder}/file')": "real/file" for folder in spellings}
        expected |= {f"read('{folder}/secret')": "EACCES" for folder in spellings}
        for allowed, denied in ("real", "alias"), ("alias", "real"):
            with self.subTest(allowed):
                self.assert_outcomes(expected, "--read", allowed, "--deny", f"{denied}/secret")

    def test_files_made_after_the_start(self):
        self.profile = "files: {write: [new, '*.log'], deny: '**/*.key'}"
        self.assert_outcomes(
            {
                "os.makedirs('new/deep')": None,
                "write('new/deep/file', 'text') or read('new/deep/file')": "text",
                "write('today.log', 'line') or read('today.log')": "line",
                "write('new/deep/a.key')": "EACCES",
                "write('today.txt')": "EACCES",
            }
        )

    def test_names_with_spaces_or_glob_characters(self):
        allowed, denied = ["my files/a b", "a*", "[x]", "b?"], ["my", "ab", "x", "bc"]
        self.make(*allowed, *denied)
        self.profile = r"""vars: {ODD: 'b?'}
files: {read: [my files, 'a\*', '\[x\]', '${ODD}']}"""
        self.assert_outcomes({f"read('{name}')": name if name in allowed else "EACCES" for name in allowed + denied})

    def test_a_childs_proc_self(self):
        script = "head -n 1 /proc/self/status; sh -c 'cat /proc/self/comm'; cat /proc/$$/environ"
        result = self.lzbox("--exec", "/bin", "sh", "-c", script + "; true")
        self.assertEqual(result.stdout, "Name:\thead\ncat\n")
        self.assertRegex(result.stderr, r"\Alzbox: denied read /proc/\d+/environ ")

    def test_a_log_linked_to_dev_stderr(self):
        (self.folder / "logs").mkdir()
        (self.folder / "logs/error.log").symlink_to("/dev/stderr")
        command = ["--write", "logs", "sh", "-c", "echo logged >>logs/error.log"]
        self.assertEqual(self.lzbox(*command).stderr, "logged\n")
        with open(self.folder / "captured", "w") as file:
            self.lzbox(*command, stderr=file)
        self.assertEqual((self.folder / "captured").read_text(), "logged\n")

    def test_a_variable_is_gone_from_proc_and_from_children_too(self):
        script = "env; cat /proc/self/environ; tr '\\0' '\\n' </proc/self/environ"
        outer = {"PATH": os.defpath, "TOKEN": "hidden", "LANG": "C"}
        result = self.lzbox("--exec", "/bin", "sh", "-c", script, env=outer)
        self.assertEqual((result.stdout.count("LANG=C"), result.stderr), (3, ""))
        self.assertNotIn("hidden", result.stdout)

    def test_a_unix_socket_is_made_where_the_rules_name_it(self):
        (self.folder / "run").mkdir()
        self.profile = "files: {write: [run/app.sock, later]}\nnetwork: {bind: ['unix:run/*.sock', 'unix:later']}"
        bind = "socket.socket(socket.AF_UNIX).bind"
        self.assert_outcomes(
            {
                f"{bind}('run/app.sock')": None,
                f"os.unlink('run/app.sock') or {bind}('run/app.sock')": None,
                f"os.mkdir('later') or {bind}('later/socket')": None,
                f"{bind}('run/other.sock')": "EACCES",
            }
        )
        self.assertIn(f"--write {self.folder}/run/other.sock", self.stderr)
