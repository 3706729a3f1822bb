"""libnettle's SM3, in which two neighbouring instructions spell WRPKRU, gives the standard's digests."""

import sandbox
import unconfined


class Sm3(unconfined.SameAsNative):
    def expect_digest(self, text, digest):
        command = [sandbox.require_program("nettle-hash"), "--algorithm=sm3"]
        groups = " ".join(digest[start : start + 16] for start in range(0, 64, 16))
        self.expect_same(command, f"{groups} sm3\n", input=text)

    def test_one_block(self):
        self.expect_digest("abc", "66c7f0f462eeedd9d1f2d46bdc10e4e24167c4875cf2f7a2297da02b8f4ba8e0")

    def test_two_blocks(self):
        self.expect_digest("abcd" * 16, "debe9ff92275b8a138604889c18e5a4d6fdb70e5387e5765293dcba39c0c5732")
