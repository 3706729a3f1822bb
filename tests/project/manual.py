"""--help, the completion, the man pages, the schema and the parser agree. cli/schema.py compares the last two."""

import json
import re
import unittest

import sandbox

SCHEMA = json.loads((sandbox.SOURCE / "docs/profile.schema.json").read_text())
OPTION = r"--[a-z][a-z-]*"


def plain(roff):
    for escape, text in {r"\fB": "", r"\fR": "", r"\&": "", r"\-": "-", r"\(dq": '"', r"\(aq": "'"}.items():
        roff = roff.replace(escape, text)
    return roff


def man_page(name):
    return sandbox.BUILD / "packaging" / name


def choices(lines):
    """Each option that takes one of some words, with those words."""
    pairs = re.findall(rf"^ *({OPTION}) ([a-z]+(?:\|[a-z]+)*)(?: |$)", "\n".join(lines), re.MULTILINE)
    return {option: set(words.split("|")) for option, words in pairs}


def schema_keys(schema):
    for name, child in schema.get("properties", {}).items():
        yield name
        yield from schema_keys(child)
    if isinstance(schema.get("additionalProperties"), dict):
        yield from schema_keys(schema["additionalProperties"])


def complete(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _lzbox; echo "${COMPREPLY[@]}"'
    command = ["bash", "-c", script, sandbox.SOURCE / "packaging/completion.bash", sandbox.binary(), *words]
    return set(sandbox.run(command, cwd=sandbox.temp_folder()).stdout.split())


class Command(unittest.TestCase):
    def setUp(self):
        self.help = re.findall(r"^  --.*", sandbox.run([sandbox.binary(), "--help"]).stdout, re.MULTILINE)
        self.options = {re.search(OPTION, line)[0] for line in self.help}
        self.assertIn("--profile", self.options)

    def test_the_man_page_has_the_options_and_choices_of_the_help(self):
        section = plain(man_page("lzbox.1").read_text()).partition(".SH OPTIONS\n")[2].partition("\n.SH")[0]
        tags = re.findall(r"^\.TP\n(.*)", section, re.MULTILINE)
        self.assertEqual(set(re.findall(OPTION, " ".join(tags))), self.options)
        self.assertEqual(choices(tags), choices(self.help))

    def test_the_parser_takes_them(self):
        for option in self.options:
            result = sandbox.run([sandbox.binary(), option], cwd=sandbox.temp_folder())
            self.assertNotRegex(result.stderr, "unknown option|not supported")
        for option, words in choices(self.help).items():
            for word in words:
                self.assertEqual(sandbox.run([sandbox.binary(), option, word, "--check"]).returncode, 0, (option, word))

    def test_the_completion_offers_them(self):
        self.assertEqual(complete("--read", "a", "--bind", "tcp", ":", "*", ":", "80", "--"), self.options)
        for option, words in choices(self.help).items():
            self.assertEqual(complete(option, ""), words)
        self.assertEqual(complete("--profile", ""), {path.stem for path in sandbox.SOURCE.glob("profiles/*.yaml")})
        self.assertIn("printenv", complete("--quiet", "printe"))
        self.assertEqual(complete("ls", "--"), set())


class Profile(unittest.TestCase):
    def test_the_man_page_has_every_key_of_the_schema(self):
        roff = man_page("lzbox-profile.5").read_text()
        code = " ".join(map("".join, re.findall(r"\\fB(.*?)\\fR|^\.EX$((?s:.*?))^\.EE$", roff, re.MULTILINE)))
        self.assertEqual(set(schema_keys(SCHEMA)) - set(re.findall(r"\w+", plain(code))), set())

    def test_the_schema_has_every_key_of_the_man_page(self):
        """Read from the page's source, which tells a table of keys from the others."""
        page = (sandbox.SOURCE / "docs/profile.md").read_text()
        rows = "".join(re.findall(r"^\| key \|.*\n((?:\|.*\n)+)", page, re.MULTILINE))
        keys = set(re.findall(r"^\| `(?:[\w.]+\.)?(\w+)`", rows, re.MULTILINE))
        self.assertIn("on_violation", keys)
        self.assertEqual(keys - set(schema_keys(SCHEMA)), set())
        for example in re.findall(r"^```yaml\n((?s:.*?))^```", page, re.MULTILINE):
            result = sandbox.run([sandbox.binary(), "--profile", "/dev/stdin", "--check"], input=example)
            self.assertNotIn("unknown key", result.stderr)

    def test_the_man_page_has_every_shipped_profile(self):
        tags = " ".join(re.findall(r"^\.TP\n(.*)", plain(man_page("lzbox-profile.5").read_text()), re.MULTILINE))
        for path in sandbox.SOURCE.glob("profiles/*.yaml"):
            self.assertIn(path.stem, re.split(r"[ ,]+", tags))


class Typesetting(unittest.TestCase):
    def test_groff_has_no_warning_and_no_markdown_is_left(self):
        for name in "lzbox.1", "lzbox-profile.5":
            result = sandbox.run([sandbox.require_program("groff"), "-k", "-man", "-Tutf8", "-ww", man_page(name)])
            self.assertEqual((result.returncode, result.stderr), (0, ""), name)
            self.assertEqual(re.findall(r".*(?:`|\]\(|\|---).*", result.stdout), [], name)
