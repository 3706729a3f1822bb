"""Programs linked with musl, which has no unwind tables to find its instructions by."""

import compilers
import sandbox
import unconfined

sandbox.require_real_processor()


class Musl(unconfined.SameAsNative):
    def expect_tour(self, *options):
        program = compilers.musl("sources/musl_tour.c", *options)
        self.expect_same([program], "24 good rounds\n", paths=unconfined.PATHS)

    def test_static(self):
        self.expect_tour("-static")

    def test_dynamic(self):
        self.expect_tour()
