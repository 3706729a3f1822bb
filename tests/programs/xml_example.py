"""examples/xml: hostile input takes over the plain build, and only gets an error from the confined one."""

import unittest

import examples
import sandbox

GOOD = "good.xml: 3 elements, 45 bytes of text, icons sum to 510\n"


class XmlExample(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = examples.built("xml", "expat.h", "libexpat1-dev")

    def plain(self, *files):
        return sandbox.run(["./reader-plain", *files], cwd=self.folder)

    def confined(self, *files):
        return sandbox.run(sandbox.lzbox("--profile", "./profile.yaml", "./reader", *files), cwd=self.folder)

    def test_good_input_gives_the_native_result(self):
        (self.folder / "large.xml").write_text("<a>" + '<b c="d">&lt;text</b><icon e="0102"/>' * 20000 + "</a>")
        (self.folder / "broken.xml").write_text("<a></b>")
        files = ["good.xml", "large.xml", "broken.xml"]
        result = self.confined(*files)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, self.plain(*files).stdout, ""))
        self.assertRegex(result.stdout, f"^{GOOD}large.xml: 40001 elements.*\nbroken.xml: not well-formed\n$")

    def test_hostile_input_takes_over_the_plain_build(self):
        result = self.plain("attack-reader-plain.xml", "good.xml")
        self.assertEqual((result.returncode, result.stdout), (3, "taken over: the password is swordfish\n"))

    def test_confined_it_is_an_error_and_the_next_input_works(self):
        result = self.confined(*["attack-reader.xml", "good.xml"] * 2)
        self.assertEqual((result.returncode, result.stdout), (0, f"attack-reader.xml: Bad address\n{GOOD}" * 2))
        self.assertIn("outside the library in the domain parser", result.stderr)
