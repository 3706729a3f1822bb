"""stress-ng's stressors, which verify their own results, end as they do natively."""

import re
import unittest

import isolated
import sandbox
import unconfined

# NAME, or NAME=OPERATIONS where the usual number would take long. None needs privilege or a device.
# vm-segv is left out: it waits for ever for a child that ptrace was to resume.
STRESSORS = {
    "signals": """
        alarm=10 bad-altstack=20 itimer kill pidfd sigabrt sigchld sigfd sigfpe sigio signal signest
        sigpending sigpipe sigq sigrt sigsegv sigsuspend sigtrap timer timerfd usersyscall
    """,
    "memory": """
        bigheap brk context fault madvise=3 malloc membarrier=10 memfd=5 mincore mlock mmap=5 mmapaddr
        mmapfixed=10 mmapmany mprotect mremap=3 msync msyncmany=20 munmap pagemove=5 pkey remap=5 shm=5
        shm-sysv=5 stack=2 stackmmap=5 vm vm-addr=5 vm-rw=5 vm-splice
    """,
    "processes": """
        affinity clone daemon=50 dynlib=20 env exec=50 exit-group=20 fork futex get=20 kcmp mq msg mutex
        nice=20 personality prctl=20 pthread ptrace rlimit sem sem-sysv session set=20 spawn=50 switch vdso
        vfork wait yield=2 zombie=50
    """,
    "files": """
        access aio aiol chdir=3 chmod=20 chown copy-file=10 dentry dir dirdeep dirmany dnotify=5 dup=5
        eventfd fallocate=3 fcntl fiemap=5 fifo file-ioctl=20 filename flock fpunch=1 fsize=5 fstat=20
        getdent=20 handle hdd inotify=2 io-uring lease link=2 locka lockf lockofd mknod open pipe poll=5
        pty=3 rename seal seek sendfile splice symlink=1 sync-file=10 tee touch utime xattr=3
    """,
}
OPERATIONS = 200

# The defaults take gigabytes, or every process that the user may have.
SIZED = """
    fallocate fiemap hdd malloc memfd mmap mremap msync pagemove shm shm-sysv sync-file vm vm-rw
""".split()
LIMITS = {
    "clone": ["--clone-max", "16"],
    "copy-file": ["--copy-file-bytes", "128m"],
    "dirdeep": ["--dirdeep-inodes", "500"],
    "exec": ["--exec-max", "4"],
    "fstat": ["--fstat-dir", "/usr/share/common-licenses"],
    "pthread": ["--pthread-max", "32"],
    "pty": ["--pty-max", "16"],
    "seek": ["--seek-size", "4m"],
    "zombie": ["--zombie-max", "16"],
    # These two run on after their last operation.
    "sem": ["--timeout", "2"],
    "sigio": ["--timeout", "2"],
} | {name: [f"--{name}-bytes", "4m"] for name in SIZED}

# Each stressor that ends otherwise under lzbox, with the call that is refused.
EXCEPTIONS = {
    "aiol": "io_setup",
    "handle": "name_to_handle_at",
    "io-uring": "io_uring_setup",
    "kcmp": "kcmp",
    "ptrace": "ptrace",
    "remap": "remap_file_pages",
    "usersyscall": "prctl(PR_SET_SYSCALL_USER_DISPATCH)",
    "vm-rw": "process_vm_readv",
    "vm-splice": "vmsplice",
}

SECONDS = 20


def run_stressor(prefix, name, operations):
    """How it ended, and all that it printed. A stressor whose child crashes may still exit with 0."""
    command = [sandbox.require_program("stress-ng"), f"--{name}", 1, f"--{name}-ops", operations]
    command += ["--verify", "--metrics-brief", "--verbose", "--timeout", SECONDS, *LIMITS.get(name, [])]
    result = isolated.run([*prefix, *command], sandbox.temp_folder(), 6 * SECONDS)
    output = result.stdout + result.stderr
    done = re.search(rf"\] {name} +(\d+) ", output)
    ending = {
        "status": result.returncode,
        "worked": bool(done and int(done[1])),
        "complained": bool(re.search(r"stress-ng: (fail|error):|lzbox: (?!refused)", output)),
    }
    return ending, output


class StressNg(unittest.TestCase):
    def expect_native_ending(self, name, operations):
        native, output = run_stressor([], name, operations)
        if not native["worked"]:
            self.skipTest(f"it does no work on this machine, even natively (status {native['status']})")
        boxed, output = run_stressor(unconfined.prefix(), name, operations)
        if name in EXCEPTIONS:
            self.assertNotEqual(boxed, native, "it is no longer an exception")
        else:
            self.assertEqual(boxed, native, output)


def add_test(group, entry):
    name, _, operations = entry.partition("=")
    method = f"test_{group}_{name.replace('-', '_')}"
    setattr(StressNg, method, lambda self: self.expect_native_ending(name, operations or OPERATIONS))


for _group, _entries in STRESSORS.items():
    for _entry in _entries.split():
        add_test(_group, _entry)
