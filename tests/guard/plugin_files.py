"""The program reaches neither the memory of a plugin's libc, nor its shared memory, nor its own files."""

import functools
import unittest

import plugins
import sandbox
from guard_cases import Expect, Family, write

WITH_LIBC = """#include <lzbox/plugin.h>
#include <stdio.h>
#include <stdlib.h>
static _Thread_local char own;
static enum lz_verdict before(struct lz_call *call)
{
    volatile char deep[200000];
    deep[0] = 1;
    volatile void *const places[] = {malloc(1), malloc(1 << 20), &own, deep, stdout};
    call->result = (int64_t)places[call->arg[0]];
    return LZ_DONE;
}
const struct lz_plugin lz_plugin = {LZ_PLUGIN_VERSION, .calls = "getsid", .before = before};
"""
KEY_FAULT = Expect("key fault", keys=True)


@functools.cache
def with_libc():
    source = sandbox.temp_folder() / "with_libc.c"
    source.write_text(WITH_LIBC)
    return plugins.with_libc(source)


class PluginFiles(Family, unittest.TestCase):
    program = "plugin_files"
    cases = {
        **{
            f"read_{name}": KEY_FAULT
            for name in ("heap", "large_heap", "thread_local", "deep_stack", "stdio", "shared")
        },
        "unmap_shared": "EINVAL|EPERM",
        "read_its_file": "EACCES",
        "write_its_file": "EACCES",
        "link_its_file": "EACCES|EXDEV",
        "open_shared_file": "EACCES",
        "find_its_descriptor": "held",
        "close_its_descriptor": "held",
        "plant_a_link": "ELOOP",
        **({} if sandbox.KEYS else {"ask_for_another_file": "EACCES"}),
        "remove_its_file": "EACCES",
    }

    def prepare(self, run):
        write(run.folder / "rw/own")
        write(run.folder / "rw/words")
        (run.folder / "observer.so").write_bytes(plugins.built("observer").read_bytes())
        run.options += ["--plugin", "./observer.so,file=rw/own,shared=rw/words", "--plugin", with_libc()]
