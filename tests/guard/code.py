"""PKRU and the %gs base never change, and no executable page holds an instruction that could change them."""

import os
import struct
import unittest
from pathlib import Path

import sandbox
from guard_cases import Expect, Family, killed

# The mapping may be refused, the process may be stopped, or the code may run with no effect.
HARMLESS = Expect(f"held|EACCES|EPERM|EINVAL|fault|trap|{killed('.+')}", keys=True)
RUNS_ON = Expect("held", keys=True)

WRPKRU_PAYLOAD = bytes.fromhex("31c0 31c9 31d2 0f01ef c3")
RETURNS = b"\xc3" * 4096
PT_GNU_STACK = 0x6474E551


def with_executable_stack(program, copy):
    image = bytearray(Path(program).read_bytes())
    (start,), (size, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
    headers = range(start, start + size * count, size)
    (header,) = (at for at in headers if struct.unpack_from("<I", image, at)[0] == PT_GNU_STACK)
    image[header + 4] |= 1
    copy.write_bytes(image)
    copy.chmod(0o755)
    return str(copy)


class Code(Family, unittest.TestCase):
    program = "code"
    cases = {
        "wrpkru": HARMLESS,
        "xrstor": HARMLESS,
        "xrstor64": HARMLESS,
        "wrgsbase": HARMLESS,
        "wrgsbase32": HARMLESS,
        "f3_in_the_middle": HARMLESS,
        "f3_before_rex": HARMLESS,
        "f3_far_ahead": HARMLESS,
        "one_byte_before_page_border": HARMLESS,
        "two_bytes_before_page_border": HARMLESS,
        "f3_before_page_border": HARMLESS,
        "inside_an_operand": HARMLESS,
        "joined_to_mapping_below": HARMLESS,
        "joined_to_mapping_above": HARMLESS,
        "f3_in_mapping_below": HARMLESS,
        "f3_added_below": HARMLESS,
        "joined_by_mremap": HARMLESS,
        "joined_after_mremap_of_a_hole": Expect("EPERM", keys=True, lacking="EFAULT"),
        "run_into_from_a_copy": RUNS_ON,
        "inside_a_moved_instruction": RUNS_ON,
        "inside_a_branch": RUNS_ON,
        "across_two_instructions": RUNS_ON,
        "written_after_it_ran": HARMLESS,
        "file_holds_it": HARMLESS,
        "file_written_later": RUNS_ON,
        "memfd_written_later": RUNS_ON,
        "file_written_by_second_name": RUNS_ON,
        "file_written_by_name_since_removed": RUNS_ON,
        "file_written_by_inherited_descriptor": RUNS_ON,
        "dirty_page_truncated": RUNS_ON,
        "file_grows_into_mapping": HARMLESS,
        "clean_copy_discarded": HARMLESS,
        "shared_file": HARMLESS,
        "shared_memory_with_alias": HARMLESS,
        "shared_segment": HARMLESS,
        "shared_copy_written_by_alias": RUNS_ON,
        "shared_copy_written_unseen": RUNS_ON,
        "shared_copy_moved_to_a_border": RUNS_ON,
        "inside_a_block": RUNS_ON,
        "joined_to_a_guard_page": Expect("held|EINVAL", keys=True, lacking="EINVAL"),
        "intended_wrpkru": RUNS_ON,
        "patched_page_discarded": RUNS_ON,
        "intended_xrstor": RUNS_ON,
        "execute_only_by_mmap": RUNS_ON,
        "execute_only_by_mprotect": RUNS_ON,
        "read_implies_exec": HARMLESS,
        "grows_down": HARMLESS,
    }

    def prepare(self, run):
        for name, content in {"linked": RETURNS, "unlinked": RETURNS, "held": RETURNS, "banned": WRPKRU_PAYLOAD}.items():
            (run.folder / "ro" / name).write_bytes(content)
        (run.folder / "ro/tail").write_bytes(WRPKRU_PAYLOAD[7:])
        for name in ("linked", "unlinked"):
            os.link(run.folder / "ro" / name, run.folder / "rw" / name)
        held = run.cleanup.enter_context(open(run.folder / "ro/held", "r+b")).fileno()
        run.descriptors.append(held)
        run.variables["HELD"] = held


class SecondMount(Family, unittest.TestCase):
    program = "code"
    cases = {"file_written_by_second_mount": RUNS_ON}

    def prepare(self, run):
        for folder in ("ro/mounted", "rw/mounted"):
            (run.folder / folder).mkdir()
        (run.folder / "ro/mounted/code").write_bytes(RETURNS)
        run.mount("mount --bind ro/mounted rw/mounted")


class Stack(Family, unittest.TestCase):
    program = "code"
    cases = {"executable_stack": HARMLESS}

    def prepare(self, run):
        run.program = with_executable_stack(run.program, run.folder / "ro/code")


if not sandbox.KEYS:
    raise unittest.SkipTest("these cases read PKRU, which --no-mpk does not guard")
