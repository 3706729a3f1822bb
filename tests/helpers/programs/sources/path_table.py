"""Usage: path_table.py TABLE

Makes each call of a table in the working folder, and prints one line for each with what it reached.
"""

import contextlib
import ctypes
import errno
import itertools
import os
import sys

libc = ctypes.CDLL(None, use_errno=True)
NO_XDEV, NO_MAGICLINKS, NO_SYMLINKS, BENEATH, IN_ROOT = 1, 2, 4, 8, 16
LINKS = {"up": "..", "out": "../outer", "abs": "/top/file", "loop": "loop", "dangling": "d/new", "to_d": "d/", "s": "/"}
PARTS = ["d", "file", "new", "..", ".", *LINKS]


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def show(function, *arguments):
    shown = [argument[-40:] if isinstance(argument, str) else argument for argument in arguments]
    print(function.__name__, shown, outcome(function, *arguments))


def make(path):
    with open(path, "w") as file:
        file.write(path[-30:])


def read(path):
    with open(path) as file:
        return file.read()


def make_tree():
    os.makedirs("top/d/d")
    os.mkdir("top/top")
    for name in "outer", "top/file", "top/d/file", "top/top/file":
        make(name)
    for (name, target), folder in itertools.product(LINKS.items(), ["top", "top/d"]):
        os.symlink(target, f"{folder}/{name}")


def paths(most):
    for count in range(1, most + 1):
        for parts in itertools.product(PARTS, repeat=count):
            yield from ("/".join(parts), "/".join(parts) + "/", "/" + "/".join(parts))


def openat2(folder, path, flags, limits):
    how = (ctypes.c_uint64 * 3)(flags, 0o600 if flags & os.O_CREAT else 0, limits)
    fd = libc.syscall(437, folder, path.encode(), how, ctypes.c_long(24))
    if fd < 0:
        raise OSError(ctypes.get_errno(), path)
    name = os.readlink(f"/proc/self/fd/{fd}")
    os.close(fd)
    if os.path.basename(name) == "new":
        os.unlink(name)
    return name.removeprefix(os.getcwd()).replace(str(os.getpid()), "PID")


def limits():
    make_tree()
    top = os.open("top", os.O_PATH)
    for path, flags in itertools.product(paths(2), [0, os.O_CREAT, os.O_PATH | os.O_NOFOLLOW]):
        for limit in BENEATH, IN_ROOT, IN_ROOT | NO_SYMLINKS, BENEATH | NO_XDEV:
            show(openat2, top, path, flags, limit)
    for path in "/proc/self/cwd", "/proc/self/fd/3", "/proc/self/fd/3/file", "/proc/self", "top/s/proc", "top/up":
        for limit in 0, NO_XDEV, NO_MAGICLINKS, NO_SYMLINKS, BENEATH | IN_ROOT, 64:
            show(openat2, -100, path, os.O_PATH, limit)


def in_root():
    """Calls by name after a chroot, where every name that can be reached is the table's own."""
    make_tree()
    outside = os.open(".", os.O_PATH)
    os.chroot("top")
    show(os.getcwd)
    os.chdir("/")
    for start in "/", "/d/d":
        os.chdir(start)
        show(os.getcwd)
        for path in paths(2):
            show(read, path)
            show(os.readlink, path)
            print(path, outcome(lambda name: os.stat(name).st_mode, path), os.access(path, os.R_OK))
    for path in paths(2):
        made = outcome(os.mkdir, path)
        print("mkdir", path, made, outcome(os.rmdir, path) if made is None else "")
    os.chroot("/d")
    print(read("/file"), read("../../file"), os.getcwd())
    os.fchdir(outside)
    print(read("outer"), read("/file"))


def deep():
    for step in ["n" * 250] * 45 + ["x"] * 100:
        os.mkdir(step)
        os.chdir(step)
    make("file")
    os.symlink("../x/file", "link")
    with open("written", "w") as file:
        show(os.fchmod, file.fileno(), 0o600)
    for path in "link", "../" * 100 + "x/" * 100 + "file", "/proc/self/cwd/file":
        show(read, path)
    show(os.chmod, "link", 0o640)
    show(os.rename, "file", "../moved")
    show(os.link, "../moved", "second")
    print(sorted(os.listdir("..")), oct(os.stat("second").st_mode))


def closed():
    """Relative paths below a folder that cannot be searched."""
    os.makedirs("closed/inner")
    os.chdir("closed/inner")
    make_tree()
    with contextlib.ExitStack() as stack:
        top = os.open("..", os.O_RDONLY)
        stack.callback(os.fchmod, top, 0o700)
        os.chdir("top/d")
        os.fchmod(top, 0)
        show(read, "/proc/self/cwd/file")
        for path in "../file", "../../outer", "up/out", "d/../../file", "../../..", "../../../inner":
            show(read, path)
        show(os.rename, "../file", "../../moved")
        show(os.mkdir, "up/new")


def bad_arguments():
    """Each call has two faults, and the kernel's order decides which one is told."""
    bad_time = (ctypes.c_long * 4)(0, -5, 0, -5)
    omitted = (ctypes.c_long * 4)(0, (1 << 30) - 2, 0, (1 << 30) - 2)
    for path in b"none/x", b"", None:
        for call in [
            (263, -100, path, 1),  # unlinkat
            (316, -100, path, -100, path, 3),  # renameat2
            (133, path, 0o40600, 0),  # mknod
            (133, path, 0o120600, 0),
            (88, b"", b"none/x"),  # symlink
            (280, -100, path or b"", bad_time, 0),  # utimensat
            (280, -100, path or b"", omitted, 0),
            (188, path, b"user.a", b"", 0, 8),  # setxattr
            (197, path, b""),  # removexattr
            (254, -1, path, 1),  # inotify_add_watch
            (269, -100, path, 64),  # faccessat
            (332, -100, path or b"", 0x6000, 0, None),  # statx
            (257, -5, path, os.O_TMPFILE, 0),  # openat
        ]:
            print(call[0], path, libc.syscall(*call) and errno.errorcode[ctypes.get_errno()])


globals()[sys.argv[1]]()
