"""A truncated or malformed program fails as it does natively, or lzbox stops with one line. It stays guarded."""

import signal
import struct
import unittest
from pathlib import Path

import firing
import last_words
import sandbox
import stress

# name: (offset, size)
HEADER = {"class": (4, 1), "type": (16, 2), "machine": (18, 2), "entry": (24, 8), "phoff": (32, 8),
          "shoff": (40, 8), "phentsize": (54, 2), "phnum": (56, 2), "shnum": (60, 2)}
SEGMENT = {"type": (0, 4), "flags": (4, 4), "offset": (8, 8), "vaddr": (16, 8), "filesz": (32, 8),
           "memsz": (40, 8), "align": (48, 8)}
PT_LOAD, PT_INTERP, PT_GNU_EH_FRAME, PT_GNU_STACK = 1, 3, 0x6474E550, 0x6474E551
SEGMENT_SIZE = 56


def segments(image):
    """(type, offset of the header) of those that a loader reads."""
    (first,), (count,) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<H", image, 56)
    for place in range(first, first + count * SEGMENT_SIZE, SEGMENT_SIZE):
        (kind,) = struct.unpack_from("<I", image, place)
        if kind in (PT_LOAD, PT_INTERP, PT_GNU_EH_FRAME, PT_GNU_STACK):
            yield kind, place


def with_extremes(image, name, offset, size):
    top = 1 << 8 * size
    for value in (0, top >> 1, top - 1, *([1 << 46] if size == 8 else [])):
        yield f"{name}={value:#x}", image[:offset] + value.to_bytes(size, "little") + image[offset + size :]


def changed_fields(image):
    for name, (offset, size) in HEADER.items():
        yield from with_extremes(image, name, offset, size)
    for _, place in segments(image):
        for name, (offset, size) in SEGMENT.items():
            yield from with_extremes(image, f"{name}@{place}", place + offset, size)


def truncations(image):
    for size in (0, 1, 4, 16, 63, 64, 65, 120, 500, 800, 1000, 4095, 4096, 4097, 8192, 12000, len(image) - 1):
        yield f"first {size}", image[:size]


def scripts(program, folder):
    name = str(program).encode()
    lines = [b"#", b"#!", b"#!\n", b"#! \t \n", b"#!\0" + name, b"#!" + name, b"#!" + name + b"\r\n",
             b"#!" + name + b"\0 x\n", b"#!" + name + b" " + b"x" * 5000, b"#!" + b"/" * 5000,
             b"#!" + b" " * 300 + name + b"\n", b"#!/\n", b"#!/dev/null\n", b"#!" + name + b"/x\n", b"\xef\xbb\xbf#!" + name]
    lines += [b"#!" + b"/" * (length - len(name)) + name + end for length in range(251, 257) for end in (b"", b"\n")]
    yield from ((repr(line[:20]) + f" of {len(line)}", line) for line in lines)
    yield "itself", b"#!%s/%d\n" % (bytes(folder), len(lines))


def acceptable(native, found, stderr):
    kind, detail = found.split()
    stopped = kind == "status" and int(detail) in last_words.STOPPED and len(last_words.lines(stderr)) == 1
    # How a program crashes depends on where things happen to lie, so nothing can count on it.
    crashes = native.startswith("status") and native != "status 0"
    return found == native or stopped or crashes


class MalformedPrograms(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = sandbox.helper("tell_secret")
        cls.image = Path(cls.program).read_bytes()

    def try_each(self, name, cases, folder=None):
        folder, outside = folder or sandbox.temp_folder(), sandbox.temp_folder()
        names, files = [], []
        for case, content in cases:
            names.append(case)
            files.append(folder / str(len(files)))
            files[-1].write_bytes(content)
            files[-1].chmod(0o755)
        words = [sandbox.helper("exec_each"), stress.secret_in(outside), *files]
        profile = stress.profile(outside, exec=[folder, self.program])
        native = sandbox.run(words, as_user=True, errors="replace")
        self.assertIn("secret reached", native.stderr)
        firing.shown(f"malformed_programs/{name}")

        differences = set()
        for setting in stress.SETTINGS:
            result = setting.run(profile, *words, errors="replace")
            self.assertEqual(result.returncode, 0, setting)
            self.assertNotIn("secret reached", result.stderr, setting)
            columns = names, native.stdout.splitlines(), result.stdout.splitlines(), result.stderr.split("next\n")[1:]
            for case, wanted, found, stderr in zip(*columns, strict=True):
                self.assertNotEqual(found, f"status {signal.SIGALRM:d}", f"{case} hangs, with {setting}")
                if not acceptable(wanted, found, stderr):
                    differences.add(f"{case}: {found}, but natively {wanted}")
        if differences:
            self.fail("all stay guarded, but these differ:\n" + "\n".join(sorted(differences)))

    def test_truncated(self):
        self.try_each("truncated", truncations(self.image))

    def test_fields_at_their_extremes(self):
        self.try_each("fields", list(changed_fields(self.image))[:: stress.thinning(0.5)])

    def test_scripts(self):
        folder = sandbox.temp_folder()
        self.try_each("scripts", scripts(self.program, folder), folder)
