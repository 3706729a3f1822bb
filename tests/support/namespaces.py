"""Moves the test's own process where the machine's ports and folders can be replaced without harm."""

import contextlib
import ctypes
import fcntl
import os
import socket
import struct
import unittest

import sandbox

CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWNET = 0x20000, 0x8000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE, MNT_DETACH = 0x1000, 0x4000, 0x40000, 2
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

libc = ctypes.CDLL(None, use_errno=True)


def mount(source, target, flags=0, options=None):
    """For a file system with no device, `source` is its type."""
    source = os.fsencode(source)
    if libc.mount(source, os.fsencode(target), source, ctypes.c_ulong(flags), options) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(target))


def enter():
    """Private mounts and message queues, and a network that has only loopback. Call it before any thread starts."""
    if not sandbox.IS_ROOT:
        raise unittest.SkipTest("needs root, to make namespaces in which it can still change user")
    if libc.unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWNET) != 0:
        raise unittest.SkipTest(f"cannot make namespaces: {os.strerror(ctypes.get_errno())}")
    mount("none", "/", MS_REC | MS_PRIVATE)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def empty(*folders):
    for folder in folders:
        mount("tmpfs", folder, options=b"mode=755")


@contextlib.contextmanager
def hidden(folder):
    empty(folder)
    try:
        yield
    finally:
        libc.umount2(os.fsencode(folder), MNT_DETACH)


def replace(path, by):
    mount(by, path, MS_BIND)
