"""Where things lie in the monitor that was built with the lzbox under test, as offsets into its code segment."""

import functools
import os
import re
import subprocess
from pathlib import Path

import sandbox

FILE = Path(os.environ["LZBOX"]).parent / "monitor/monitor"
PAGE = 4096


def _output(program, *options):
    return subprocess.check_output([sandbox.require_program(program), *options, FILE], text=True)


_segment = re.search(r"LOAD +\S+ (\S+) \S+ (\S+) \S+ R E", _output("readelf", "-lW"))
_START, _LENGTH = (int(number, 16) for number in _segment.groups())

# By this, the segment's mapping is told from those of the libraries in the same memfd.
MAPPED_SIZE = -(-_LENGTH // PAGE) * PAGE

# (offset, name, whether it has a size). The compiler gives each function one; a label in assembly has none.
_SYMBOLS = [
    (int(words[0], 16) - _START, words[-1], len(words) == 4)
    for words in map(str.split, _output("nm", "-nS", "--defined-only").splitlines())
    if words[-2] in "tT"
]
OFFSETS = {name: offset for offset, name, _ in _SYMBOLS}

ASSEMBLY = [
    byte
    for (offset, _, sized), (end, _, _) in zip(_SYMBOLS, [*_SYMBOLS[1:], (_LENGTH, "", True)])
    if not sized
    for byte in range(offset, end)
]

CROSSING = range(OFFSETS["domain_switch_enter"], OFFSETS["domain_switch_end"])


@functools.cache
def instructions():
    return [int(address, 16) - _START for address in re.findall(r"^ +(\w+):\t", _output("objdump", "-dw"), re.M)]


def name_of(offset):
    start, name, _ = max(symbol for symbol in _SYMBOLS if symbol[0] <= offset)
    return f"{name}+{offset - start}"


def is_avx512(offset):
    """True in the parts of a domain switch that only some processors run."""
    return name_of(offset).split("+")[0].endswith("_avx512")


def as_input(offsets):
    """What tests/helpers/guard/targets.h reads."""
    return " ".join(map(str, [MAPPED_SIZE, *offsets]))
