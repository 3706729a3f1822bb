"""--trace decodes structures, shows a blocked call and the vDSO's calls, and leaves out what `!` names."""

import re
import subprocess
import unittest

import sandbox

HELLO = '{iov_base="hello", iov_len=5}'
WORLD = '{iov_base=" world", iov_len=6}'
RIGHTS = "msg_control=[{cmsg_len=20, cmsg_level=SOL_SOCKET, cmsg_type=SCM_RIGHTS, cmsg_data=[%d]}]"
NO_NAME = "{msg_name=NULL, msg_namelen=0, msg_iov="
NO_CONTROL = "msg_iovlen=1, msg_controllen=0, msg_flags=0}"
DECODED = [
    f"writev(3, [{HELLO}, {WORLD}], 2) = 11",
    'readv(4, [{iov_base="hello wo", iov_len=8}, {iov_base="rld", iov_len=8}], 2) = 11',
    f"sendmsg(3, {NO_NAME}[{HELLO}, {WORLD}], msg_iovlen=2, {RIGHTS % 0}, "
    "msg_controllen=24, msg_flags=0}, MSG_NOSIGNAL)",
    f'[{{iov_base="hello wo", iov_len=8}}], msg_iovlen=1, {RIGHTS % 5}, '
    "msg_controllen=24, msg_flags=MSG_TRUNC}, 0) = 8",
    f"sendmmsg(3, [{{msg_hdr={NO_NAME}[{HELLO}], {NO_CONTROL}, msg_len=5}}, {{msg_hdr={NO_NAME}[{WORLD}], ",
    f'recvmmsg(4, [{{msg_hdr={NO_NAME}[{{iov_base="hello", iov_len=8}}], {NO_CONTROL}, msg_len=5}}], 1, 0, NULL) = 1',
    "getsockname(3, {sa_family=AF_UNIX}, [128] => [2]) = 0",
    "select(5, [3 4] => [4], NULL, NULL, NULL) = 1",
    "poll([{fd=3, events=POLLIN}, {fd=4, events=POLLIN|POLLPRI, revents=POLLIN}], 2, 0) = 1",
    "epoll_ctl(6, EPOLL_CTL_ADD, 4, {events=EPOLLIN|EPOLLET, data=0x9}) = 0",
    "epoll_wait(6, [{events=EPOLLIN, data=0x9}], 4, 0) = 1",
    "ioctl(4, FIONREAD, [6]) = 0",
    "ioctl(7, TIOCSWINSZ, {ws_row=24, ws_col=80}) = 0",
    "ioctl(7, TIOCGWINSZ, {ws_row=24, ws_col=80}) = 0",
    "c_lflag=ISIG|ICANON|ECHO|",
    "ioctl(3, TCGETS, 0x",
    "ioctl(-1, 0x1234, 0x5) = -1 EBADF",
    "fcntl(-1, F_SETLK, {l_type=F_WRLCK, l_whence=SEEK_SET, l_start=1, l_len=2}) = -1 EBADF",
    'openat2(-1, "x", {flags=O_WRONLY, mode=000, resolve=RESOLVE_BENEATH}, 24) = -1 EBADF',
    "clone3({flags=CLONE_CLEAR_SIGHAND, exit_signal=SIGCHLD, stack=NULL, stack_size=0}, 88) = ",
    f"writev(-1, [{f'{HELLO}, ' * 32}...], 1000) = -1 EBADF",
    "writev(-1, 0x8, 2) = -1 EBADF",
    "writev(-1, [{iov_base=0x8, iov_len=18446744073709551615}], 1) = -1 EBADF",
    "sendmsg(-1, {msg_name=0x8, msg_namelen=4294967295, msg_iov=[...], ",
    "poll(0x8, 4294967295, 0) = -1 EINVAL",
]


class Decoding(unittest.TestCase):
    def trace(self, *options):
        result = sandbox.run(sandbox.lzbox("--write", "/dev/ptmx", *options, sandbox.helper("structures")))
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def names(self, *options):
        return set(re.findall(r"^\d+ +(\w+)\(", self.trace(*options), re.MULTILINE))

    def test_structures(self):
        text = self.trace("--trace")
        self.assertEqual([line for line in DECODED if line not in text], [], text)

    def test_calls_that_are_left_out(self):
        every = self.names("--trace")
        for options in ["--trace=!ioctl,poll"], ["--trace=!ioctl,!poll"], ["--trace=!ioctl", "--trace=!poll"]:
            self.assertEqual(every - self.names(*options), {"ioctl", "poll"})
        self.assertEqual(self.names("--trace=@wait,!poll,ioctl"), {"select", "epoll_wait", "wait4", "ioctl"})
        for option, reason in ("--trace=!", "a name must follow '!'"), ("--trace=!pol", "did you mean 'poll'"):
            result = sandbox.run(sandbox.lzbox(option, "true"))
            self.assertEqual(result.returncode, 125)
            self.assertIn(reason, result.stderr)

    def test_the_vdso_shows_on_request(self):
        self.assertRegex(self.trace("--trace-vdso"), r"clock_gettime\(CLOCK_TAI, \{tv_sec=\d+, tv_nsec=\d+\}\) = 0")
        self.assertEqual(self.names("--trace=clock_gettime", "--trace-vdso"), {"clock_gettime"})

    def test_a_blocked_call_shows_once_and_then_ends_as_usual(self):
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with sandbox.start(sandbox.lzbox("--trace=read", "sh", "-c", "read x"), **pipes) as process:
            line = next(line for line in process.stderr if "read(0" in line)
            self.assertRegex(line, r"^\d+ +\+\+\+ unfinished: read\(0, 0x\w+, 1\) \+\+\+\n$")
            process.stdin.write("\n")
            process.stdin.close()
            self.assertRegex(process.stderr.readline(), r'^\d+ +read\(0, "\\n", 1\) = 1\n$')
