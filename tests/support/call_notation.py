"""A notation for sequences of system calls, and its translation for tests/helpers/programs/run_calls.c.

A line is `[THREAD: ][VARIABLE = ]CALL(ARGUMENT...)`, and the arguments are Python expressions:

    f0 = openat(AT_FDCWD, '$TOP/a', O_RDWR|O_CREAT, 0o644)
    1: fstat(f0, stat())

Threads 0 to 2 take turns, and 3 and 4 run alongside. A variable starts as -1, and takes each result that is no error.
"""

import errno
import fcntl
import functools
import mmap
import os
import re
import resource
import signal
import socket
import stat
import struct
import termios
from pathlib import Path
from typing import NamedTuple

SCRIPT_ADDRESS, ARENA, PAGE = 0x10000000, 0x20000000, 4096
STEP = struct.Struct("12q")
NOT_MADE = -9999
PAGE_USES = {"peek": 1000, "poke": 1001, "run": 1002}
HEADER = Path("/usr/include/x86_64-linux-gnu/asm/unistd_64.h").read_text()
NUMBERS = {name: int(number) for name, number in re.findall(r"__NR_(\w+) (\d+)", HEADER)}
NUMBERS |= {"fchmodat2": 452, **PAGE_USES}

# compatibility.md lists that a call which does not pass the monitor can meet a descriptor that the monitor holds for
# another thread, and that open can too after a POSIX lock. Only these calls are made while other threads run.
IN_COMPANY = re.compile(
    r"open.*|close.*|dup[23]|mk.*|(sym|un)?link.*|rename.*|rmdir|.?ch(mod|own).*|f?chdir|truncate|utime.*|l?\w+xattr"
    r"|l?stat|access|bind|connect|m(map|protect|unmap|remap|advise)|peek|poke|run"
)


class Variable(NamedTuple):
    number: int


class Block(NamedTuple):
    """Memory that an argument points to. It is one run of bytes, or fields of 8 bytes that are like arguments."""

    fields: list
    decode: object = None  # if the kernel writes the block: makes something comparable of its bytes


def trimmed(data):
    """Leaves out the inode numbers in the names of sockets, pipes and unnamed files."""
    return re.sub(rb"(:\[|/#)\d+", rb"\1", data).rstrip(b"\0")


def set_time(seconds):
    """Only a time that a call has set is the same in two runs."""
    return seconds if seconds < 10**6 else "now"


def decode_stat(data):
    links, mode, user, group, size, changed = struct.unpack_from("16xQIII12xq32xq", data)
    # The time of an open socket may be that of an earlier one, whose memory the kernel has used again.
    time = None if stat.S_ISSOCK(mode) else set_time(changed)
    return oct(mode), links, user, group, None if stat.S_ISDIR(mode) else size, time


def decode_statx(data):
    links, user, group, mode, size = struct.unpack_from("16xIIIH10xQ", data)
    return oct(mode), links, user, group, None if stat.S_ISDIR(mode) else size


def decode_entries(data):
    entries = []
    while length := struct.unpack_from("16xH", data)[0]:
        entries.append((data[19:length].partition(b"\0")[0], data[18]))
        data = data[length:]
    return sorted(entries)


def decode_address(data):
    """The kernel chooses the ports and the source addresses of an inet socket, and the name of an unnamed one."""
    if data[0] == socket.AF_INET:
        return "inet", data[2:4] != b"\0\0", data[4]
    return re.sub(rb"^\x01\x00\x00[0-9a-f]{5}$", b"autobound", trimmed(data))


def out(size, decode=trimmed):
    return Block([bytes(size)], decode)


def pack(layout, *values):
    return Block([struct.pack(layout, *values)])


def message(address, data, control=b""):
    """A struct msghdr that sends. `address` is what unix() or inet() gives."""
    name, size = address or (0, 0)
    return [name, size, Block([data, len(data)]), 1, control or 0, len(control), 0]


def rights(*descriptors):
    data = struct.pack(f"Qii{len(descriptors)}i", 16 + 4 * len(descriptors), socket.SOL_SOCKET, 1, *descriptors)
    return data + bytes(-len(data) % 8)


MODULES = os, stat, fcntl, mmap, socket, resource, termios
CONSTANTS = {name: value for module in MODULES for name, value in vars(module).items() if isinstance(value, int)}
CONSTANTS |= dict(AT_FDCWD=-100, AT_SYMLINK_NOFOLLOW=0x100, AT_REMOVEDIR=0x200, AT_EACCESS=0x200)
CONSTANTS |= dict(AT_SYMLINK_FOLLOW=0x400, AT_EMPTY_PATH=0x1000, RENAME_NOREPLACE=1, RENAME_EXCHANGE=2)
CONSTANTS |= dict(RESOLVE_NO_XDEV=1, RESOLVE_NO_MAGICLINKS=2, RESOLVE_NO_SYMLINKS=4, RESOLVE_BENEATH=8)
CONSTANTS |= dict(RESOLVE_IN_ROOT=16, CLOSE_RANGE_CLOEXEC=4, PROT_NONE=0, MAP_FIXED=0x10, MAP_FIXED_NOREPLACE=0x100000)
CONSTANTS |= dict(MREMAP_MAYMOVE=1, MREMAP_FIXED=2, MREMAP_DONTUNMAP=4, PAGE=PAGE, NULL=0, BAD_ADDRESS=8)
VARIABLES = {name: Variable(index) for index, name in enumerate(f"{kind}{n}" for kind in "dfsn" for n in range(4))}
WORDS = {
    **CONSTANTS,
    **VARIABLES,
    "page": lambda index: ARENA + index * PAGE,
    "out": out,
    "pack": pack,
    "rights": rights,
    "stat": lambda: out(144, decode_stat),
    "statx": lambda: out(256, decode_statx),
    "entries": lambda: out(4096, decode_entries),
    "length": lambda: Block([struct.pack("i", 128)], trimmed),
    "address": lambda: out(128, decode_address),
    "message": lambda *parts: Block(message(*parts)),
    "messages": lambda *each: Block([field for parts in each for field in [*message(*parts), 0]], trimmed),
    "inbox": lambda: Block([out(128, decode_address), 128, Block([out(64), 64]), 1, out(64), 64, 0], trimmed),
}


class Step(NamedTuple):
    thread: int
    variable: int
    call: str
    arguments: object  # compiled


@functools.lru_cache(4096)
def parse(line):
    match = re.fullmatch(r"(?:([0-4]): )?(?:(\w+) = )?(\w+)\((.*)\)", line)
    if not match or match[3] not in NUMBERS:
        raise ValueError(f"not a call: {line}")
    variable = VARIABLES[match[2]].number if match[2] else -1
    return Step(int(match[1] or 0), variable, match[3], compile(f"[{match[4]}]", line, "eval"))


class Script:
    """The memory image of `lines`. `names` gives the text of each $NAME, and `host` and `ports` what inet() means."""

    def __init__(self, lines, names, host, ports):
        self.names, self.host, self.ports = names, host, ports
        self.steps = [parse(line) for line in lines]
        self.image = bytearray(struct.pack("q", len(lines)) + bytes(STEP.size * len(lines)))
        self.outputs = []  # for each step, the (offset, size, decode) of each block that the kernel writes
        words = {**WORDS, "unix": self.unix, "inet": self.inet}
        locked = False
        for index, (line, step) in enumerate(zip(lines, self.steps, strict=True)):
            locked |= "_SETLK" in line
            in_company = IN_COMPANY.fullmatch(step.call) and "/proc" not in line and not (locked and "open" in line)
            undisturbed = step.thread < 3 and not in_company
            self.outputs.append([])
            arguments = eval(step.arguments, words)
            variables = sum(isinstance(argument, Variable) << place for place, argument in enumerate(arguments))
            values = [*map(self.value, arguments), *[0] * (6 - len(arguments))]
            fields = step.thread, NUMBERS[step.call], undisturbed, step.variable, variables, *values, NOT_MADE
            STEP.pack_into(self.image, 8 + index * STEP.size, *fields)

    def text(self, text):
        return re.sub(r"\$([A-Z]+)", lambda match: self.names[match[1]], text).encode()

    def unix(self, name):
        """The address and its length. A name that starts with @ is abstract."""
        path = self.text(name)
        data = struct.pack("H", socket.AF_UNIX) + (b"\0" + path[1:] if name.startswith("@") else path)
        return data, len(data)

    def inet(self, index):
        return struct.pack("=H", socket.AF_INET) + struct.pack("!H4s8x", self.ports[index], self.host), 16

    def value(self, argument):
        if isinstance(argument, int):
            return argument
        if isinstance(argument, Variable):
            return argument.number
        if not isinstance(argument, Block):
            argument = Block([self.text(argument) + b"\0" if isinstance(argument, str) else argument])
        fields = argument.fields
        whole = len(fields) == 1 and isinstance(fields[0], bytes)
        data = fields[0] if whole else b"".join(struct.pack("q", self.value(field)) for field in fields)
        offset = len(self.image)
        self.image += data + bytes(8 - len(data) % 8)
        if argument.decode:
            self.outputs[-1].append((offset, len(data), argument.decode))
        return SCRIPT_ADDRESS + offset

    def results(self, image):
        """What each step returned and wrote, read from the image after the run."""
        for index, step in enumerate(self.steps):
            result = STEP.unpack_from(image, 8 + index * STEP.size)[-1]
            written = [decode(image[offset : offset + size]) for offset, size, decode in self.outputs[index]]
            if result == NOT_MADE:
                yield "no return"
            elif result < 0:
                yield signal.Signals(-result).name if step.call in PAGE_USES else errno.errorcode.get(-result, result)
            elif re.search(r"(socket|pipe):\[|/#", str(written)):
                yield written  # without the length, which counts the digits of an inode number
            else:
                yield (result, *written) if written else result
