"""make, gcc and g++ build the same bytes as natively, and what they build knows where it is."""

import functools

import sandbox
import unconfined

sandbox.require_real_processor()

SOURCES = ["Makefile", "exception_from_handler.cc", "origin_library.c", "origin_program.c"]
PRODUCTS = ["exception_from_handler", "origin/program", "origin/lib/libwhere.so"]


@functools.cache
def build(*prefix):
    sandbox.require_program("g++")
    folder = unconfined.folder_with(*SOURCES)
    command = [*prefix, sandbox.require_program("make"), "-j2"]
    result = sandbox.run(command, cwd=folder, env=unconfined.ENVIRONMENT)
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    return folder


class Toolchain(unconfined.SameAsNative):
    def test_make_builds_the_same_files(self):
        native, boxed = build(), build(*unconfined.prefix())
        for name in PRODUCTS:
            self.assertTrue((native / name).read_bytes() == (boxed / name).read_bytes(), name)

    def test_an_exception_leaves_a_signal_handler(self):
        ending = "24 faults, 24 calls, 48 destructors\n"
        self.expect_same([build() / "exception_from_handler"], ending, paths=unconfined.PATHS)

    def test_origin_and_dladdr_through_a_link(self):
        link = sandbox.temp_folder() / "link"
        link.symlink_to(build() / "origin/program")
        self.expect_same([link], f"main in {link}\ndescribe in {build()}/origin/lib/libwhere.so\n")
