"""A FUSE file system of one file, which shows the bytes of another as an old, read-only program of root's."""

import contextlib
import errno
import os
import struct
import threading
import time
from pathlib import Path

GETATTR, OPEN, READ, STATFS, INIT = 3, 14, 15, 17, 26
MODE = 0o100555


def answer(opcode: int, body: bytes, source: Path) -> bytes | None:
    """The layouts are those of linux/fuse.h, protocol 7.22."""
    if opcode == READ:
        offset, size = struct.unpack_from("<8xQI", body)
        return source.read_bytes()[offset : offset + size]
    return {
        INIT: struct.pack("<II12xI", 7, 22, 4096),
        GETATTR: struct.pack("<16xQQ44xII20x", 1, source.stat().st_size, MODE, 1),
        OPEN: bytes(16),
        STATFS: bytes(80),
    }.get(opcode)


def serve(fd: int, source: Path, ended: threading.Event) -> None:
    while not ended.is_set():
        try:
            request = os.read(fd, 1 << 16)
            opcode, unique = struct.unpack_from("<4xIQ", request)
            reply = answer(opcode, request[40:], source)
            error = -errno.ENOSYS if reply is None else 0
            os.write(fd, struct.pack("<IiQ", 16 + len(reply or b""), error, unique) + (reply or b""))
        except OSError:  # it is not mounted yet, or no longer
            time.sleep(0.005)


def start(source: Path, cleanup: contextlib.ExitStack) -> tuple[int, str]:
    """Returns a descriptor, and the command that mounts the file through it, less the mount point."""
    fd = os.open("/dev/fuse", os.O_RDWR)
    ended = threading.Event()
    server = threading.Thread(target=serve, args=(fd, source, ended))
    server.start()
    for step in (lambda: os.close(fd), server.join, ended.set):
        cleanup.callback(step)
    return fd, f"mount -i -t fuse -o fd={fd},rootmode={MODE:o},user_id=0,group_id=0,allow_other mirror"
