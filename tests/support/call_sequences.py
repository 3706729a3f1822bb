"""Seeded random sequences of file, descriptor, socket and memory calls, in the notation of call_notation.py.

Natively, a sequence gives the same results every time, never sleeps, and stays inside the folder $TOP:

- `..` comes only before a plain name or after one, and no link leads to $TOP itself. So no call acts on the folder
  above $TOP, which holds none of those names and cannot be written.
- Whatever could sleep is non-blocking.
- The threads that run alongside use folders and pages of their own, and no descriptor.

What docs/compatibility.md lists as different is left out, and a comment says so in that place.
"""

import random
import re

NAMES = ["a", "a", "b", "b", "c", "e", "l", "m"]
START = [
    "mkdir('a', 0o755)",
    "mkdir('a/b', 0o755)",
    "mknod('c', S_IFREG|0o644, 0)",
    "mknod('a/c', S_IFREG|0o644, 0)",
    "symlink('a', 'l')",
    "symlink('../c', 'a/m')",
    "d0 = open('a', O_RDONLY)",
    "d1 = open('.', O_PATH)",
    "f0 = open('c', O_RDWR)",
    "pwrite64(f0, b'end', 3, 3 * PAGE)",
]
END = [f"fcntl({number}, F_GETFD)" for number in range(32)]
PAGES = 12


class Generator:
    """Makes the calls of one thread of events. `roots` are the spellings of its folder."""

    def __init__(self, chance, roots, first_page=0, alongside=False, secret=False):
        self.chance, self.roots, self.first_page = chance, roots, first_page
        self.alongside, self.secret = alongside, secret
        self.fifos = not alongside and self.one_in(3)
        self.code = self.one_in(2)
        self.small_table = self.one_in(5)

    def one_in(self, count):
        return self.chance.randrange(count) == 0

    def pick(self, *choices):
        return self.chance.choice(choices)

    def flags(self, *names, one_in=4, base=()):
        return "|".join([*base, *(name for name in names if self.one_in(one_in))]) or "0"

    def names(self):
        """A relative path that ends in a plain name."""
        parts = [self.pick(*NAMES) for _ in range(self.pick(1, 1, 1, 1, 2, 2, 2, 3))]
        if self.one_in(8):
            parts.insert(self.chance.randrange(len(parts)), self.pick("..", "..", ".", "./"))
        return "/".join(parts)

    def path_text(self):
        if self.alongside:
            return f"{self.pick(*self.roots)}/{self.names()}"
        if self.one_in(25):
            return self.pick("", ".", "$TOP", "x" * 256)
        if self.secret and self.one_in(25):
            return "$SECRET/" + self.pick("a", "c", "e")
        start = self.pick(*[""] * 12, *(f"{root}/" for root in self.roots * 2))
        if self.one_in(25):
            start = self.pick("/proc/self/cwd/", f"/proc/self/fd/{self.number()}/")
        return start + self.names() + self.pick(*[""] * 20, "/", "/", "/.", "/..")

    def path(self):
        return "BAD_ADDRESS" if self.one_in(150) else repr(self.path_text())

    def followed_path(self):
        """For a call that follows its last link. The profile allows no change to a name in /proc itself."""
        return repr(f"/proc/self/fd/{self.number()}") if not self.alongside and self.one_in(15) else self.path()

    def link_text(self):
        return repr(self.pick("", "", "", f"{self.pick(*self.roots)}/") + self.names())

    def number(self):
        """Never 2, which leads outside."""
        return self.pick(0, 1, *range(3, 12))

    def fd(self, kinds="ffffddsn"):
        if self.one_in(8):
            return self.pick(self.number(), self.number(), self.number(), -1, 63, 255, 1023)
        return self.variable(kinds)

    def variable(self, kinds):
        return f"{self.pick(*kinds)}{self.pick(0, 0, 1, 1, 2)}"

    def at(self):
        folder = "AT_FDCWD" if self.alongside or self.one_in(2) else self.fd("d")
        return f"{folder}, {self.path()}"

    def at_with_flags(self, *names):
        """The folder and path, and the AT_ flags, of a call that can also act on a descriptor."""
        if not self.alongside and self.one_in(6):
            return f"{self.fd()}, ''", self.flags(*names, base=["AT_EMPTY_PATH"])
        return self.at(), "0x4000000" if self.one_in(40) else self.flags(*names, one_in=2)

    def mode(self):
        return oct(self.pick(0o755, 0o755, 0o755, 0o777, 0o700, 0o700, 0o644, 0o500, 0o300, 0o1777, 0))

    def name_call(self):
        """A call that changes or asks about a name."""
        path, file, at, mode = self.path(), self.followed_path(), self.at(), self.mode()
        target, follow = self.at_with_flags("AT_SYMLINK_NOFOLLOW")
        source, link_flags = self.at_with_flags("AT_SYMLINK_FOLLOW")
        kind = self.pick("S_IFREG", "S_IFREG", "S_IFSOCK", "S_IFIFO" if self.fifos else "0", "S_IFDIR")
        times = self.pick("NULL", f"pack('4q', 1, 0, {self.chance.randrange(999)}, 0)", "pack('4q', 0, -1, 0, 0)")
        key, link = self.pick("'user.a'", "'user.b'", "'nonsense'"), self.pick("", "l")
        return self.pick(
            f"mkdir({path}, {mode})",
            f"mkdirat({at}, 0o755)",
            f"mkdirat({at}, 0o755)",
            f"mknodat({at}, {kind}|0o644, 0)",
            f"symlink({self.link_text()}, {path})",
            f"symlinkat({self.link_text()}, {at})",
            f"link({path}, {self.path()})",
            self.pick(f"linkat({source}, {at}, {link_flags})", f"linkat(AT_FDCWD, {file}, {at}, AT_SYMLINK_FOLLOW)"),
            f"rename({path}, {self.path()})",
            f"renameat2({at}, {self.at()}, {self.flags('RENAME_NOREPLACE', 'RENAME_EXCHANGE', one_in=3)})",
            f"{self.pick('unlink', 'rmdir')}({path})",
            f"unlinkat({at}, {self.pick('0', '0', 'AT_REMOVEDIR', 'AT_REMOVEDIR', '1')})",
            self.pick(f"chmod({file}, {mode})", f"fchmodat({at}, {mode})", f"fchmodat2({target}, {mode}, {follow})"),
            self.pick(f"{link}chown({path}, -1, {self.pick(-1, 1)})", f"fchownat({target}, -1, -1, {follow})"),
            f"truncate({file}, {self.pick(0, 5, '2 * PAGE', -1)})",
            self.pick(f"utimensat({target}, {times}, {follow})", f"utimes({path}, {times})"),
            f"{link}setxattr({path}, {key}, b'value', 5, {self.flags('XATTR_CREATE', 'XATTR_REPLACE')})",
            f"{link}getxattr({path}, {key}, out(16), {self.pick(16, 16, 2, 0)})",
            self.pick(f"{link}removexattr({path}, {key})", f"{link}listxattr({path}, out(64), 64)"),
            self.pick(f"{link}stat({path}, stat())", f"stat({file}, stat())", f"stat({path}, BAD_ADDRESS)"),
            self.pick(f"newfstatat({target}, stat(), {follow})", f"statx({target}, {follow}, 0x7ff, statx())"),
            self.pick(f"access({path}, {self.pick(0, 1, 2, 4, 8)})", f"faccessat2({target}, W_OK, {follow})"),
            f"readlinkat({at}, out(256), {self.pick(256, 256, 256, 2, 0)})",
        )

    def open_call(self):
        path = self.path()
        access = self.pick("O_RDONLY", "O_RDONLY", "O_WRONLY", "O_RDWR", "O_RDWR")
        base = [access, *["O_NONBLOCK"] * (self.fifos or "/proc" in path)]
        rare = self.flags("O_EXCL", "O_TRUNC", "O_APPEND", "O_NOFOLLOW", "O_CLOEXEC", one_in=7, base=base)
        purpose = self.pick("", "", "|O_CREAT", "|O_CREAT", "|O_CREAT", "|O_PATH", "|O_TMPFILE")
        variable, flags, mode = self.variable("f"), rare + purpose, self.mode()
        if purpose == "|O_PATH" and not self.one_in(4):
            flags = self.flags("O_NOFOLLOW", "O_CLOEXEC", base=["O_PATH"])
        if self.one_in(4):
            variable, flags = self.variable("d"), self.flags("O_PATH", "O_NOFOLLOW", base=["O_DIRECTORY"])
        elif "O_NOFOLLOW" not in flags and self.one_in(15):
            path, flags = repr(f"/proc/self/fd/{self.number()}"), flags + "|O_NONBLOCK" * ("O_PATH" not in flags)
        folder = "AT_FDCWD" if self.one_in(2) else self.fd("d")
        if not self.one_in(4):
            return f"{variable} = " + self.pick(f"open({path}", f"openat({folder}, {path}") + f", {flags}, {mode})"
        resolve = self.flags("RESOLVE_NO_XDEV", "RESOLVE_NO_MAGICLINKS", "RESOLVE_NO_SYMLINKS", one_in=6)
        resolve += (scope := self.pick("", "|RESOLVE_BENEATH", "|RESOLVE_IN_ROOT"))
        if scope and self.one_in(3):
            path = repr(self.pick("/", "../../", "/../") + self.names())
        mode = mode if "O_CREAT" in flags or "O_TMPFILE" in flags or self.one_in(20) else 0
        return f"{variable} = openat2({folder}, {path}, pack('3Q', {flags}, {mode}, {resolve}), 24)"

    def descriptor_call(self):
        fd, variable = self.fd(), self.variable("fd")
        lock = f"pack('hh4xqqi4x', {self.pick('F_RDLCK', 'F_WRLCK', 'F_UNLCK')}, 0, 0, 0, 0)"
        limit = self.pick(8, 12, 16, 1024) if self.small_table else 1024
        return self.pick(
            *[f"close({fd})"] * 4,
            f"close_range({self.pick(3, 6, 9, 20)}, {self.pick(7, 12, -1)}, {self.flags('CLOSE_RANGE_CLOEXEC')})",
            f"{variable} = dup({fd})",
            f"dup2({fd}, {self.fd()})",
            f"dup3({fd}, {self.fd()}, {self.pick('0', 'O_CLOEXEC', '1')})",
            f"{variable} = fcntl({fd}, {self.pick('F_DUPFD', 'F_DUPFD_CLOEXEC')}, {self.pick(0, 5, 62, 1022)})",
            f"fcntl({fd}, {self.pick('F_GETFD', 'F_GETFL', 'F_SETFD, 1', 'F_SETFL, O_NONBLOCK|O_APPEND')})",
            # A lock of the process shows to a lock of a descriptor, and goes when any copy of the file is closed.
            f"fcntl({fd}, {self.pick('F_SETLK', 'F_SETLK', 'F_OFD_SETLK')}, {lock})",
            f"flock({fd}, {self.pick('LOCK_SH', 'LOCK_EX', 'LOCK_UN')}|LOCK_NB)",
            f"ioctl({self.fd('fs')}, {self.pick('FIONREAD', 'FIOCLEX', 'TCGETS')}, out(64))",
            f"write({fd}, b'{self.chance.randrange(1000):03}', 3)",
            f"read({fd}, out(8), 8)",
            f"ftruncate({fd}, {self.pick(0, 7, '4 * PAGE')})",
            f"fstat({fd}, stat())",
            self.pick(f"fchmod({fd}, {self.mode()})", f"fchown({fd}, -1, -1)"),
            f"utimensat({fd}, NULL, pack('4q', 1, 0, 2, 0), 0)",
            self.pick(f"fsetxattr({fd}, 'user.a', b'fd', 2, 0)", f"fremovexattr({fd}, 'user.a')"),
            f"getdents64({self.fd('d')}, entries(), 4000)",
            f"readlink('/proc/self/fd/{self.number()}', out(256), 256)",
            self.pick("pipe2(out(8), O_NONBLOCK)", f"{variable} = memfd_create('m', 0)"),
            self.pick(f"chdir({self.path()})", f"fchdir({self.fd('d')})", "chdir('$TOP')"),
            "getcwd(out(256), 256)",
            f"setrlimit(RLIMIT_NOFILE, pack('2Q', {limit}, 1024))",
        )

    def socket_call(self):
        if self.one_in(4):
            kind, family, address = "n", "AF_INET", f"inet({self.pick(0, 0, 1)})"
        else:
            name = self.pick("s", "s", "$TOP/s", "l/s", f"{self.pick(*self.roots)}/a/s", "@$ABSTRACT", self.names())
            kind, family, address = "s", "AF_UNIX", f"unix({name!r})"
        fd, variable = self.fd(kind), self.variable(kind)
        style = self.flags("SOCK_CLOEXEC", base=[self.pick("SOCK_STREAM", "SOCK_DGRAM"), "SOCK_NONBLOCK"])
        # A listed difference: in the target of a redirect, a socket that is bound through a link gets the real path.
        own = address if len(self.roots) == 1 else re.sub(r"'(\$[A-Z]+/)?.*/", r"'\1", address)
        peer = self.pick(address, "None")
        control = f", rights({self.number()})" if kind == "s" and self.one_in(3) else ""
        return self.pick(
            *[f"{variable} = socket({family}, {style}, 0)"] * 2,
            f"socketpair(AF_UNIX, {style}, 0, out(8))",
            *[f"bind({fd}, *{own})"] * 2,
            *[f"connect({fd}, *{address})"] * 2,
            f"listen({fd}, 4)",
            f"{variable} = accept4({fd}, address(), length(), SOCK_NONBLOCK)",
            f"{self.pick('getsockname', 'getpeername')}({fd}, address(), length())",
            f"sendto({fd}, b'to', 2, 0, *{address})",
            f"sendmsg({fd}, message({peer}, b'one'{control}), 0)",
            f"sendmmsg({fd}, messages(({peer}, b'two'), ({address}, b'three')), 2, 0)",
            f"recvmsg({fd}, inbox(), {self.flags('MSG_PEEK', 'MSG_CMSG_CLOEXEC')})",
            self.pick(f"shutdown({fd}, SHUT_WR)", f"unlink({self.pick('s', '$TOP/a/s')!r})"),
        )

    def memory_call(self):
        count = self.pick(1, 1, 2, 3, 4)
        page, other = (f"page({self.first_page + self.chance.randrange(PAGES - 4)})" for _ in range(2))
        start = page + " + 1" if self.one_in(40) else page
        size = self.pick(*[f"{count} * PAGE"] * 12, f"{count} * PAGE - 9", "0")
        protection = self.pick("PROT_NONE", "PROT_READ", *["PROT_READ|PROT_WRITE"] * 3)
        sharing = self.pick("MAP_PRIVATE", "MAP_PRIVATE", "MAP_SHARED")
        place = self.pick("MAP_FIXED", "MAP_FIXED", "MAP_FIXED_NOREPLACE")
        source = "|MAP_ANONYMOUS, -1, 0" if self.alongside or not self.one_in(3) else f", {self.fd('f')}, 0"
        # Listed differences: executable memory cannot be remapped, and a copy of it misses a write to its file.
        if self.code:
            protection += "|PROT_EXEC" * (protection != "PROT_NONE" and self.one_in(2))
            source = "|MAP_ANONYMOUS, -1, 0"
        moves = [
            f"mremap({start}, {size}, {self.pick(1, 2, 4)} * PAGE, 0)",
            f"mremap({start}, {size}, {self.pick(count, 2)} * PAGE, MREMAP_MAYMOVE|MREMAP_FIXED, {other})",
        ]
        return self.pick(
            *[f"mmap({start}, {size}, {protection}, {sharing}|{place}{source})"] * 3,
            *[f"mprotect({start}, {size}, {protection})"] * 2,
            f"munmap({start}, {size})",
            f"madvise({start}, {size}, {self.pick('MADV_DONTNEED', 'MADV_NORMAL', 'MADV_WILLNEED', 'MADV_REMOVE')})",
            *[f"poke({page}, {self.chance.randrange(1, 100)})"] * 3,
            f"peek({page})",
            *[f"run({page})"] * 2,
            *([] if self.code else moves),
        )


def generate(seed, threads=False, roots=("$TOP",), secret=False, length=300):
    """`roots` are the names of the top folder. With `secret`, some paths lead into the folder $SECRET."""
    chance = random.Random(seed)
    main = Generator(chance, list(roots), secret=secret)
    kinds = [main.name_call, main.open_call, main.descriptor_call, main.socket_call, main.memory_call]
    weights = [chance.choice([1, 1, 4]) for _ in kinds]
    beside = {thread: Generator(chance, [f"$OWN/{thread}"], thread * PAGES, alongside=True) for thread in (3, 4)}
    lines = ["setrlimit(RLIMIT_NOFILE, pack('2Q', 1024, 1024))", *START]
    for kind in chance.choices(kinds, weights, k=length):
        lines.append(f"{chance.choice(['', '', '1: ', '2: ']) if threads else ''}{kind()}")
        for thread, other in beside.items():
            if threads and chance.randrange(2):
                lines.append(f"{thread}: {other.memory_call() if other.one_in(4) else other.name_call()}")
    return lines + END
