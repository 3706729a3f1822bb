"""javac and java: HotSpot's generated code, and its use of SIGSEGV."""

import functools

import javac
import sandbox
import unconfined

sandbox.require_real_processor()

classes = functools.cache(javac.compile_all)


class Java(unconfined.SameAsNative):
    def expect_class(self, name, ending):
        # The batch option waits for the compiler, so that the hot code really runs compiled.
        self.expect_same([sandbox.require_program("java"), "-Xbatch", "-cp", classes(), name], ending)

    def test_javac(self):
        javac.expect_native_classes(self, runs=3)

    def test_faults_threads_and_children(self):
        self.expect_class("Tour", "10\noverflow\n499999500000\n3\n")

    def test_a_hot_loop_over_a_constant_that_spells_xrstor(self):
        self.expect_class("BannedConstant", "136988017\n")
