"""Much generated code, and many shared mappings, leave the program most of the kernel's mappings."""

import sandbox
import unconfined

sandbox.require_real_processor()


class MuchCode(unconfined.SameAsNative):
    def test_each_page_runs(self):
        self.expect_same([sandbox.helper("much_code"), "dense"], "ok\n")

    def test_every_other_page_runs(self):
        self.expect_same([sandbox.helper("much_code"), "sparse"], "ok\n")

    def test_every_other_page_is_written_again(self):
        self.expect_same([sandbox.helper("much_code"), "rewritten"], "ok\n")

    def test_shared_mappings(self):
        self.expect_same([sandbox.helper("much_code"), "shared"], "ok\n")
