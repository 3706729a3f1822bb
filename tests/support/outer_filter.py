"""A seccomp filter around lzbox, which plays a machine or a container that lacks some system calls."""

import ctypes
import errno
import struct

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 22, 38
SECCOMP_MODE_FILTER = 2
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, KILL, ERRNO = 0x7FFF0000, 0x80000000, 0x00050000


def lacking(number, first_argument=None, action=ERRNO | errno.ENOSYS):
    """The instructions that answer one call, or one use of it, with `action`."""
    answer = [(RETURN, 0, 0, action)]
    if first_argument is not None:
        answer = [(LOAD, 0, 0, 16), (JUMP_IF_EQUAL, 0, 1, first_argument), *answer]
    return [(LOAD, 0, 0, 0), (JUMP_IF_EQUAL, 0, len(answer), number), *answer]


def installer(machine):
    """A `preexec_fn` that puts the instructions of `machine` in force."""
    steps = [*machine, (RETURN, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_ulong]

    def install():
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        if prctl(PR_SET_NO_NEW_PRIVS, 1, None, 0, 0) or prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0):
            raise OSError("cannot install the filter")

    return install
