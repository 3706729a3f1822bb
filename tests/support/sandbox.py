"""What the Python tests share: the command under test, processes, folders and profiles.

ctest sets LZBOX (the binary), LZBOX_TEST_MODE (keys, no-mpk or seccomp) and LZBOX_TEST_HELPERS
(where the helpers of the test's folder were built). LZBOX_TEST_OPTIONS adds options of lzbox.
The tests of tests/project get no mode, and use keys if the processor has them.
"""

import atexit
import contextlib
import functools
import os
import pwd
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

MODE = os.environ.get("LZBOX_TEST_MODE") or ("keys" if " ospke" in Path("/proc/cpuinfo").read_text() else "no-mpk")
OPTIONS = os.environ.get("LZBOX_TEST_MODE_OPTIONS", "--no-mpk" if MODE == "no-mpk" else "").split()
OPTIONS += os.environ.get("LZBOX_TEST_OPTIONS", "").split()
KEYS = "--no-mpk" not in OPTIONS
IS_ROOT = os.geteuid() == 0
SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LZBOX", SOURCE / "build/lzbox")).resolve().parent

# Only there to end a hang: it must be generous enough for an emulated CPU.
TIMEOUT = 120


def temp_folder(parent=None):
    """A new folder that every user can search, by its real path. It is removed at exit."""
    folder = Path(tempfile.mkdtemp(prefix="lzbox-test-", dir=parent)).resolve()
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def _public(program):
    """Root's build folder may be closed to the ordinary user, so root runs a copy."""
    if not IS_ROOT:
        return str(Path(program).resolve())
    copy = shutil.copy(program, temp_folder())
    os.chmod(copy, 0o755)
    return copy


def binary():
    """The path of lzbox, without options."""
    return _public(os.environ["LZBOX"])


def lzbox(*arguments):
    """The command line of lzbox for the mode under test, followed by `arguments`."""
    return [binary(), *OPTIONS, *map(str, arguments)]


def helper(name):
    """The path of the program built from tests/helpers/FOLDER/NAME.c."""
    return _public(Path(os.environ["LZBOX_TEST_HELPERS"], name))


def write_profile(folder, text, name="profile.yaml"):
    """Writes `text` exactly as given, and returns the path."""
    path = Path(folder, name)
    path.write_bytes(text.encode())
    path.chmod(0o644)
    return path


def ordinary_user():
    """The passwd entry that `as_user=True` runs as: nobody for root, else the caller."""
    return pwd.getpwnam("nobody") if IS_ROOT else pwd.getpwuid(os.geteuid())


def give_to_user(folder):
    """Makes the ordinary user the owner of `folder` and of all below it."""
    user = ordinary_user()
    if IS_ROOT:
        for path in [Path(folder), *Path(folder).rglob("*")]:
            os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)


@contextlib.contextmanager
def start(command, *, as_user=False, **options):
    """Yields a Popen in a session of its own, and kills its process group on the way out."""
    options.setdefault("stdin", subprocess.DEVNULL)
    if as_user and IS_ROOT:
        user = ordinary_user()
        options.update(user=user.pw_uid, group=user.pw_gid, extra_groups=[])
        options.setdefault("cwd", "/")
        options.setdefault("env", {**os.environ, "HOME": user.pw_dir})
    with subprocess.Popen([str(word) for word in command], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            # Once the leader is reaped, its number may come to name somebody else's group.
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def run(command, *, input=None, timeout=TIMEOUT, **options):
    """Runs `command` to its end. Returns a CompletedProcess with stdout and stderr as text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with start(command, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def wait_until(condition, what, timeout=TIMEOUT):
    """Polls `condition` and returns its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


def free_port():
    """A port on 127.0.0.1 that nothing uses, and that neither the kernel nor another test will hand out.

    It lies outside the range from which the kernel chooses. An abstract socket reserves it until this process ends.
    """
    low, high = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    ports = [*range(20000, low), *range(high + 1, 65536)] or range(low, high)
    for port in random.sample(ports, len(ports)):
        reservation = socket.socket(socket.AF_UNIX)
        atexit.register(reservation.close)
        with contextlib.suppress(OSError), socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            reservation.bind(f"\0lzbox-test-port-{port}")
            tcp.bind(("127.0.0.1", port))
            udp.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no port is free")


def require_program(name):
    """The path of an installed program. Without it the test is skipped."""
    path = shutil.which(name, path="/usr/sbin:/usr/bin:/sbin:/bin") or shutil.which(name)
    if path is None:
        raise unittest.SkipTest(f"{name} is not installed; run scripts/install-packages test")
    return path


def require_pid_namespace():
    """The words that run a command as the first process of a new pid namespace, with its own /proc."""
    unshare = [require_program("unshare"), "--pid", "--fork", "--mount-proc", *([] if IS_ROOT else ["--map-root-user"])]
    if run([*unshare, "true"]).returncode != 0:
        raise unittest.SkipTest("this user cannot make a pid namespace")
    return unshare


def require_private_frames():
    """Skips a test of domains or of the seccomp backend where the kernel, or the one that is forced, is too old."""
    if KEYS and "missing signals on a key-protected stack" in run([binary(), "--doctor"]).stdout:
        raise unittest.SkipTest("domains and the seccomp backend need Linux 6.12")


def require_free_calls():
    if "--intercept" in OPTIONS:
        raise unittest.SkipTest("it is about free calls, and --intercept all leaves none")


def require_real_processor():
    """Skips a test that would take minutes under scripts/in-vm."""
    if "LZBOX_EMULATED" in os.environ:
        raise unittest.SkipTest("too slow for an emulated processor")
