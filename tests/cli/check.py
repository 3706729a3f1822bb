"""--check and --explain, which run nothing."""

import unittest

import sandbox

PROFILE = """\
include: base
vars: {ROOT: www}
files:
  read: ["${ROOT}"]
  deny: ["**/*.key"]
network:
  bind: ["tcp:*:80", "unix:s"]
  connect: ["unix:@a*", "family:netlink"]
"""


class Check(unittest.TestCase):
    def setUp(self):
        self.folder = sandbox.temp_folder()

    def ask(self, text, *arguments):
        sandbox.write_profile(self.folder, text, "p.yaml")
        result = sandbox.run(sandbox.lzbox("--profile", "p.yaml", *arguments), cwd=self.folder)
        return result.returncode, result.stdout + result.stderr

    def test_a_long_variable_costs_each_rule_little_more_than_its_value(self):
        """1,000 rules of 4 KB are 4 MB. The limit on data leaves room for a few copies of that."""
        count, link = 1000, "l" * 90
        (self.folder / link).symlink_to(".")
        for i in range(count):
            (self.folder / str(i)).mkdir()

        def each(form, brackets="[]", rules=count):
            return brackets[0] + ", ".join(form.replace("#", str(i)) for i in range(rules)) + brackets[1]

        values = {"DEEP": "/".join("a" * 1900), "HALF": "/".join("b" * 950), "WIDE": "/".join(["c" * 60] * 60),
                  "LINKS": "/".join([link] * 39)}
        rows = {f"{key} {form}": f"files: {{{key}: {each(repr(form))}}}"
                for key in ("read", "write", "deny")
                for form in ("${DEEP}/#/file", "#/${DEEP}", "#/${HALF}/#/${HALF}/*.key", "#/*/${WIDE}")}
        rows["redirect"] = "files: {read: '**/x', redirect: " + each("'#/${DEEP}': '#/to/${DEEP}'", "{}", 500) + "}"
        rows["hidden"] = "files: {hide_metadata: true, read: " + each("'#/${DEEP}'") + "}"
        rows["links"] = "files: {read: " + each("'${LINKS}/#'") + "}"
        rows["replaceable link"] = ("files: {write: ., read: " + each(link + "/#") + ", deny: " + each("'#/${HALF}'")
                                    + "}")
        rows["socket"] = "network: {connect: " + each("'unix:${DEEP}/#'") + "}"
        rows["abstract socket"] = "network: {connect: " + each("'unix:@#${DEEP}'") + "}"
        rows["private"] = "files: {private: ., write: " + each("'#/${DEEP}'", rules=20) + "}"
        for name, rules in rows.items():
            sandbox.write_profile(self.folder, f"include: base\nvars: {values}\n{rules}\n", "p.yaml")
            for action in ("--check", "true"):
                with self.subTest(name, action=action):
                    command = sandbox.lzbox("--profile", "p.yaml", action)
                    result = sandbox.run(["prlimit", f"--data={28 << 20}", *command], cwd=self.folder)
                    self.assertEqual(result.returncode, 0, result.stderr[-300:])

    def test_explain_names_the_rule_or_the_missing_line(self):
        (self.folder / "link").symlink_to("www/page")
        for question, status, ending in [
            ("read www/page", 0, "allowed by p.yaml:4"),
            ("read link", 0, "/www/page: allowed by p.yaml:4"),
            ("read www/a.key", 1, "denied by p.yaml:5"),
            ("write www/page", 1, f"pass --write {self.folder}/www/page"),
            ("write p.yaml", 1, "denied by the protection of the profile's own files"),
            ("bind tcp:[::1]:80", 0, "allowed by p.yaml:7"),
            ("bind unix:s", 1, f"pass --write {self.folder}/s"),
            ("connect tcp:[::1]:80", 1, "pass --connect 'tcp:[::1]:80'"),
            ("connect unix:@ab", 0, "allowed by p.yaml:8"),
            ("connect family:netlink", 0, "allowed by p.yaml:8"),
            ("syscall ptrace", 1, "no profile can allow this call"),
            ("raed x", 125, "did you mean 'read'?"),
            ("bind tcp:127.0.0.1:1-2", 125, "must name one address and one port"),
        ]:
            with self.subTest(question):
                found, text = self.ask(PROFILE, "--explain", *question.split())
                self.assertEqual((found, text[-len(ending) - 1 :]), (status, ending + "\n"), text)

    def test_explain_counts_the_program_if_there_is_one(self):
        self.assertEqual(self.ask(PROFILE, "--explain", "exec", "/bin/true")[0], 1)
        self.assertEqual(self.ask(PROFILE, "--explain", "exec", "/bin/true", "true")[0], 0)

    def test_check_passes_when_all_hold(self):
        text = PROFILE + 'expect:\n  allow: ["read ${ROOT}/a b", "bind tcp:*:80"]\n  deny: read ~/.ssh\n'
        self.assertEqual(self.ask(text, "--check"), (0, "p.yaml: valid; 3 of 3 expectations hold\n"))

    def test_check_lists_each_failure(self):
        status, text = self.ask(PROFILE + "expect:\n  allow: read www/a.key\n  deny: read www/a\n", "--check")
        self.assertEqual(status, 1)
        self.assertIn(f"p.yaml:10: expected to allow read {self.folder}/www/a.key: denied by p.yaml:5\n", text)
        self.assertIn(f"p.yaml:11: expected to deny read {self.folder}/www/a: allowed by p.yaml:4\n", text)

    def test_a_bad_expectation_gives_its_place(self):
        for item in ["read", "raed /a", "connect 80", "read ${NONE}"]:
            with self.subTest(item):
                status, text = self.ask(f"expect:\n  deny: {item}\n", "--check")
                self.assertEqual((status, text[:18]), (125, "lzbox: p.yaml:2:9:"), text)

    def test_what_an_included_profile_expects_is_left_out(self):
        sandbox.write_profile(self.folder, "expect: {deny: read /a}\n", "inner.yaml")
        self.assertEqual(self.ask("include: inner.yaml\nfiles: {read: /a}\n", "--check")[0], 0)


class UserProfiles(unittest.TestCase):
    def test_no_profile_can_be_planted_for_the_next_start(self):
        home = sandbox.temp_folder()
        script = """
            mkdir -p stage/lzbox/profiles && echo >stage/lzbox/profiles/base.yaml || exit
            ln -s stage .config
            mv stage .config
            mkdir -p .config/lzbox/profiles
            echo >.config/lzbox/profiles/base.yaml
            echo done"""
        command = sandbox.lzbox("--write", home, "--exec", "/bin", "sh", "-c", script)
        result = sandbox.run(command, cwd=home, env={"HOME": str(home), "PATH": "/bin"})
        self.assertEqual(result.stdout, "done\n", result.stderr)
        self.assertFalse((home / ".config/lzbox/profiles").exists())
