"""docs/profile.schema.json accepts what the parser does."""

import json
import re
import unittest

import sandbox

try:
    import jsonschema
    import yaml
except ImportError as error:
    raise unittest.SkipTest(f"{error.name} is not installed; run scripts/install-packages test") from error

SCHEMA = json.loads((sandbox.SOURCE / "docs/profile.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)

# The schema checks shapes, so each list needs an item whose content the parser takes.
ITEMS = dict(include="base", network="any", syscalls="read", capabilities="all", expect="read /a")


def keys(schema, above=()):
    for name, child in schema.get("properties", {}).items():
        yield (*above, name)
        yield from keys(child, (*above, name))


def nested(key, value):
    return {key[0]: nested(key[1:], value)} if key else value


class Schema(unittest.TestCase):
    def test_it_is_a_schema_that_the_shipped_profiles_meet(self):
        VALIDATOR.check_schema(SCHEMA)
        profiles = list(sandbox.SOURCE.glob("profiles/*.yaml"))
        self.assertTrue(profiles)
        for path in profiles:
            self.assertEqual(list(VALIDATOR.iter_errors(yaml.safe_load(path.read_text()))), [], path)

    def test_it_has_the_parsers_keys(self):
        rows = re.findall(r'\{"(\w+)", (?:\.type = )?(KEY_\w+)', (sandbox.SOURCE / "cli/profile/keys.c").read_text())
        supported = [name for name, _ in rows]
        domain = SCHEMA["properties"]["domains"]["additionalProperties"]
        self.assertCountEqual([key[-1] for key in (*keys(SCHEMA), *keys(domain))], supported)

    def test_both_give_each_shape_the_same_verdict(self):
        for key in keys(SCHEMA):
            item = ITEMS.get(key[0], "word")
            values = [None, item, [item], [[item]], [None], {"A": "b"}, {"A": ["b"]}, {"A": None}, {}]
            if not VALIDATOR.is_valid(nested(key, item)):  # elsewhere the parser reads these as text
                values += [True, 1, 2, -1, "2G", "kill"]
            for value in values:
                document = nested(key, value)
                command = sandbox.lzbox("--profile", "/dev/stdin", "--check")
                result = sandbox.run(command, input=json.dumps(document))
                self.assertEqual(result.returncode != 125, VALIDATOR.is_valid(document), (document, result.stderr))
