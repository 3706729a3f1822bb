"""The differences that docs/compatibility.md lists: what a program sees without lzbox, and with it."""

import textwrap
import unittest

import sandbox
import unconfined

sandbox.require_real_processor()

# `attempt` gives "ok", or the name of the error.
PRELUDE = """
import ctypes, errno, fcntl, mmap, os, shutil, signal, socket, subprocess, sys
libc = ctypes.CDLL(None, use_errno=True)
def attempt(function, *arguments):
    try:
        failed = function(*arguments) == -1
    except OSError as error:
        return errno.errorcode[error.errno]
    return errno.errorcode[ctypes.get_errno()] if failed else "ok"
"""
# Installs a seccomp filter, whose instructions are given as 64-bit words.
INSTALL = """
ALLOW = 0x7FFF0000 << 32 | 6
def install(words, flags=0):
    code = (ctypes.c_uint64 * len(words))(*words)
    libc.prctl(38, *map(ctypes.c_long, (1, 0, 0, 0)))
    return attempt(libc.syscall, 317, 1, flags, (ctypes.c_uint64 * 2)(len(words), ctypes.addressof(code)))
"""
PROFILE = """
version: 1
include: [base]
files: {write: [work], deny: ["work/secret/*.key"]}
network: {bind: ["unix:work"], connect: ["unix:work"]}
"""


class Differences(unittest.TestCase):
    def expect(self, script, native, boxed, confined=False):
        def output(sandboxed):
            folder = sandbox.temp_folder() / "work"
            folder.mkdir()
            profile = sandbox.write_profile(folder.parent, PROFILE) if confined else "unconfined"
            sandbox.give_to_user(folder)
            prefix = sandbox.lzbox("--profile", profile, "--") if sandboxed else []
            command = [*prefix, "/usr/bin/python3", "-ISc", PRELUDE + textwrap.dedent(script)]
            result = sandbox.run(command, as_user=True, cwd=folder, env=unconfined.ENVIRONMENT)
            self.assertEqual(result.returncode, 0, result.stderr)
            return result.stdout.strip()

        self.assertEqual((output(False), output(True)), (native, boxed))

    def test_core_dumps_stay_off(self):
        self.assertEqual(unconfined.outcome([*unconfined.prefix(), "sh", "-c", "ulimit -Hc"]), (0, "0\n", ""))

    def test_a_listener_for_its_own_filter(self):
        self.expect(f"{INSTALL}print(install([ALLOW], flags=8))", "ok", "EINVAL")

    def test_a_very_long_filter_is_not_validated(self):
        """The last instruction is never reached, and is not a return."""
        script = f"{INSTALL}print(*(install([ALLOW] * (length - 1) + [0]) for length in (4089, 4090)))"
        self.expect(script, "EINVAL EINVAL", "EINVAL ok")

    def test_no_extended_state_on_request(self):
        script = "print(attempt(libc.syscall, 158, 0x1022, ctypes.byref(ctypes.c_uint64())))"
        self.expect(script, "ok", "EINVAL")

    def test_no_gs_base(self):
        self.expect("print(attempt(libc.syscall, 158, 0x1001, None))", "ok", "EPERM")

    def test_stat_of_its_own_executable(self):
        script = """
            opened = os.fstat(os.open("/proc/self/exe", os.O_RDONLY))
            for found in opened, os.stat("/proc/self/exe"):
                print(os.path.samestat(found, os.stat(sys.executable)), end=" ")
        """
        self.expect(script, "True True", "True False")

    def test_links_of_another_process(self):
        script = """
            pipe = os.pipe()[0]
            parent = f"/proc/{os.getpid()}"
            if os.fork() == 0:
                print(os.readlink(f"{parent}/exe"), attempt(os.open, f"{parent}/fd/{pipe}", os.O_RDONLY))
            else:
                os.wait()
        """
        self.expect(script, "/usr/bin/python3.11 ok", "/memfd:lzbox (deleted) ENOENT")

    def test_its_own_memory_file(self):
        self.expect('print(attempt(open, "/proc/self/mem"))', "ok", "EACCES")

    def test_a_program_that_cannot_be_read(self):
        script = """
            os.chmod(shutil.copy("/bin/true", "."), 0o111)
            print(attempt(subprocess.call, "./true"))
        """
        self.expect(script, "ok", "EACCES")

    def test_a_busy_program_file(self):
        script = """
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            with subprocess.Popen(shutil.copy("/bin/cat", "."), **pipes) as cat:
                cat.stdin.write(b"?")
                cat.stdout.read(1)
                print(attempt(open, "cat", "a"))
        """
        self.expect(script, "ETXTBSY", "ok")

    def test_a_record_lock_on_the_file_that_is_executed(self):
        script = """
            held = os.open(shutil.copy("/bin/sh", "."), os.O_RDONLY)
            os.set_inheritable(held, True)
            search = f"s=lost; while read k v; do [ $k = lock: ] && s=kept; done </proc/self/fdinfo/{held}; echo $s"
            if os.fork() == 0:
                fcntl.lockf(held, fcntl.LOCK_SH)
                os.execv("./sh", ["sh", "-c", search])
            os.wait()
        """
        self.expect(script, "kept", "lost")

    def test_an_unknown_ioctl(self):
        script = """
            SIOCETHTOOL = 0x8946
            with socket.socket() as probe:
                print(attempt(fcntl.ioctl, probe, SIOCETHTOOL, b"missing".ljust(40, b"\\0")) == "ENOTTY")
        """
        self.expect(script, "False", "True")

    def test_a_message_queue(self):
        script = """
            name = b"/lzbox-test-%d" % os.getpid()
            print(attempt(libc.mq_open, name, os.O_CREAT | os.O_RDWR, 0o600, None))
            libc.mq_unlink(name)
        """
        self.expect(script, "ok", "ok")
        self.expect(script, "ok", "EACCES", confined=True)

    def test_a_call_writes_shared_code_that_has_run_often(self):
        script = """
            fd = os.memfd_create("code")
            os.write(fd, b"\\xb8\\1\\0\\0\\0\\xc3")
            view = mmap.mmap(fd, 6, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
            code = ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(view)))
            for value, calls in (2, 10), (3, 1000), (4, 1):
                os.pwrite(fd, bytes([value]), 1)
                print(*{code() for _ in range(calls)}, end=" ")
        """
        self.expect(script, "2 3 4", "2 3 3")

    def test_a_blocked_reserved_signal_is_hidden_from_signalfd(self):
        script = """
            for number in (signal.SIGUSR1, signal.SIGSYS, signal.SIGSEGV, signal.SIGBUS):
                signal.pthread_sigmask(signal.SIG_BLOCK, [number])
                signal.raise_signal(number)
                fd = libc.signalfd(-1, ctypes.byref((ctypes.c_uint64 * 16)(1 << number - 1)), os.O_NONBLOCK)
                print(attempt(os.read, fd, 128), end=" ")
        """
        self.expect(script, "ok ok ok ok", "ok EAGAIN EAGAIN EAGAIN")

    def test_sigbus_stands_in_for_the_sigsys_of_a_descriptor(self):
        script = """
            first, second = os.pipe()
            fcntl.fcntl(first, fcntl.F_SETSIG, signal.SIGSYS)
            fcntl.fcntl(second, fcntl.F_SETSIG, signal.SIGBUS)
            print(*(signal.Signals(fcntl.fcntl(fd, fcntl.F_GETSIG)).name for fd in (first, second)))
        """
        self.expect(script, "SIGSYS SIGBUS", "SIGBUS SIGBUS")

    def test_a_descriptors_reserved_signal_for_a_thread_goes_to_the_process(self):
        script = """
            import threading
            F_SETOWN_EX, F_OWNER_TID = 15, 0
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGSYS])
            source, sink = os.pipe()
            libc.fcntl(source, F_SETOWN_EX, (ctypes.c_int * 2)(F_OWNER_TID, os.getpid()))
            fcntl.fcntl(source, fcntl.F_SETSIG, signal.SIGSYS)
            fcntl.fcntl(source, fcntl.F_SETFL, os.O_ASYNC)
            os.write(sink, b"x")
            print(signal.SIGSYS in signal.sigpending(), end=" ")
            threading.Thread(target=lambda: print(signal.SIGSYS in signal.sigpending())).start()
        """
        self.expect(script, "True False", "True True")

    def test_the_name_of_a_socket_behind_a_link_to_a_folder_with_a_denial(self):
        script = """
            with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
                os.symlink(".", "here")
                server.bind("here/name")
                server.listen()
                print(attempt(client.connect, "name"), server.getsockname() == os.path.abspath("name"))
        """
        self.expect(script, "ok False", "ok True", confined=True)

    def test_a_rename_that_could_uncover_a_denied_file(self):
        script = """
            os.mkdir("secret")
            print(attempt(os.rename, "secret", "public"))
        """
        self.expect(script, "ok", "EXDEV", confined=True)

    def test_a_robust_mutex_whose_owner_is_killed_inside_open(self):
        script = """
            shared, attributes = mmap.mmap(-1, 64), ctypes.byref(ctypes.c_uint64())
            mutex = ctypes.byref(ctypes.c_char.from_buffer(shared))
            libc.pthread_mutexattr_setrobust(attributes, 1)
            libc.pthread_mutexattr_setpshared(attributes, 1)
            libc.pthread_mutex_init(mutex, attributes)
            os.mkfifo("fifo")
            locked, tell = os.pipe()
            if (child := os.fork()) == 0:
                libc.pthread_mutex_lock(mutex)
                os.write(tell, b"!")
                open("fifo")
            os.read(locked, 1)
            while open(f"/proc/{child}/stat").read().split()[2] != "S":
                pass
            os.kill(child, signal.SIGKILL)
            os.wait()
            print(errno.errorcode[libc.pthread_mutex_trylock(mutex)])
        """
        self.expect(script, "EOWNERDEAD", "EBUSY" if sandbox.KEYS else "EOWNERDEAD")
