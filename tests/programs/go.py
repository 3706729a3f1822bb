"""`go build` in the sandbox, and the server that it builds, under CPU profiling."""

import compilers
import sandbox
import unconfined

sandbox.require_real_processor()


class Go(unconfined.SameAsNative):
    def test_builds_a_server_that_profiles_itself(self):
        server = compilers.go("profiled_server.go", unconfined.prefix())
        self.expect_same([server], "sampled: true\n", paths=unconfined.PATHS)
