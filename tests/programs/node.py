"""node: V8's generated code, worker threads and child processes."""

import sandbox
import unconfined

sandbox.require_real_processor()


class Node(unconfined.SameAsNative):
    def expect_script(self, name, ending):
        self.expect_same([sandbox.require_program("node"), name], ending, sources=[name])

    def test_workers_and_children(self):
        ending = "499999500000,1999999000000,4499998500000\nPIPED\n4950\nnull SIGTERM\n"
        self.expect_script("workers.js", ending)

    def test_a_hot_loop_over_a_constant_that_spells_xrstor(self):
        self.expect_script("banned_constant.js", "136988017\n")
