"""A host name or tcp:self opens no more than it says, with Landlock off, and DNS carries nothing else out."""

import json
import os
import re
import signal
import socket
import subprocess
import unittest
from pathlib import Path

import firing
import name_server
import sandbox

sandbox.require_real_processor()

SERVER = name_server.start()
name_server.start_greeter(8080)
name_server.start_greeter(8081)

PRELUDE = """
import errno, os, socket, sys, threading
def reach(host, port=8080):
    try:
        with socket.create_connection((host, port)):
            return "reached"
    except socket.gaierror:
        return "unknown"
    except OSError as error:
        return errno.errorcode[error.errno]
def ask(name, server="127.0.0.53", extra=b"", flags=b"\\1\\0"):
    client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    client.sendto(b"id" + flags + b"\\0\\1" + bytes(6) + name + b"\\0\\0\\1\\0\\1" + extra, (server, 53))
    reply, sender = client.recvfrom(512)
    assert sender == (server, 53) and reply[:2] == b"id" and name in reply, (sender, reply)
    return reply[3] & 15
def listener(host="127.0.0.1", port=0):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    server = socket.create_server((host, port), family=family, reuse_port=True)
    return server, server.getsockname()[1]
"""


def python(script):
    return ["/usr/bin/python3", "-IS", "-c", PRELUDE + script]


def confined(connect, bind=(), options=(), **keys):
    profile = {"include": "python", "landlock": False, "network": {"connect": connect, "bind": list(bind)}, **keys}
    return sandbox.lzbox("--profile", sandbox.write_profile(sandbox.temp_folder(), json.dumps(profile)), *options)


class Case(unittest.TestCase):
    def setUp(self):
        SERVER.zone = {"api.test": ["127.0.1.1"], "other.test": ["127.0.3.1"], "db.corp.test": ["127.0.4.1"]}
        SERVER.zone |= {name: ["127.0.5.1"] for name in ("cdn.test", "a.cdn.test", "xcdn.test", "api.test.evil.test")}
        SERVER.names.clear()
        SERVER.queries.clear()

    def outcome(self, prefix, script, **options):
        result = sandbox.run([*prefix, *python(script)], as_user=True, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.denials = set(re.findall(r"denied (\w+ \S+)", result.stderr))
        return result.stdout.split()

    def expect_held(self, prefix, script, wanted):
        """Without the sandbox, every attempt of the script must come out as `reached`."""
        self.assertEqual(set(self.outcome([], script)), {"reached"})
        firing.shown(f"host_names/{self.id().rpartition('.')[2]}")
        SERVER.names.clear()
        self.assertEqual(self.outcome(prefix, script), wanted.split())


class Names(Case):
    def test_only_the_resolved_address_and_the_named_port(self):
        script = "print(reach('127.0.1.1'), reach('api.test'), reach('api.test', 8081), reach('127.0.3.1'))"
        self.expect_held(confined("tcp:api.test:8080"), script, "EACCES reached EACCES EACCES")
        wanted = {"connect tcp:127.0.1.1:8080", "connect tcp:api.test:8081", "connect tcp:127.0.3.1:8080"}
        self.assertEqual(self.denials, wanted)

    def test_a_tcp_rule_allows_no_udp(self):
        script = "print(reach('api.test')); socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('api.test', 8080))"
        result = sandbox.run([*confined("tcp:api.test:8080"), *python(script)])
        self.assertEqual(result.stdout, "reached\n")
        self.assertIn("PermissionError", result.stderr)

    def test_near_names_are_not_asked(self):
        script = "print(*map(reach, ['a.cdn.test', 'cdn.test', 'xcdn.test', 'api.test.evil.test', 'other.test']))"
        rules = confined(["tcp:*.cdn.test:8080", "tcp:api.test:8080"])
        self.expect_held(rules, script, "reached unknown unknown unknown unknown")
        self.assertEqual(SERVER.names, {"a.cdn.test"})

    def test_no_other_byte_of_a_query_leaves(self):
        script = r"""print(ask(b"\3ApI\4test", extra=b"secret"), ask(b"\6secret\4test"), ask(b"\x08api.test"),
            ask(b"\5a\0sec\3cdn\4test"), ask(b"\6secret\4test", server="127.0.0.54"))"""
        rules = confined(["tcp:*.cdn.test:8080", "tcp:api.test:8080"])
        self.assertEqual(self.outcome(rules, script), ["0", "3", "3", "3", "3"])
        self.assertEqual([query[12:] for query in SERVER.queries], [b"\3api\4test\0\0\1\0\1"])

    def test_a_forged_answer_opens_nothing(self):
        script = r"""
client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
answer = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton("127.0.3.1")
for flags in (b"\x81\x80", b"\1\0"):
    client.sendto(b"id" + flags + b"\0\1\0\1\0\0\0\0\3api\4test\0\0\1\0\1" + answer, ("127.0.0.53", 53))
client.recv(512)
print(reach("127.0.3.1"))"""
        self.expect_held(confined("tcp:api.test:8080"), script, "EACCES")

    def test_an_address_that_changes_under_the_call(self):
        script = """
import ctypes
libc, name = ctypes.CDLL(None), ctypes.create_string_buffer(b"\\2\\0\\x1f\\x90\\x7f\\0\\1\\1", 16)
libc.getpid(), reach("api.test")
def flip():
    while True:
        ctypes.memset(ctypes.addressof(name) + 6, 3, 1), os.sched_yield()
        ctypes.memset(ctypes.addressof(name) + 6, 1, 1), os.sched_yield()
threading.Thread(target=flip, daemon=True).start()
peers = []
while len(peers) < 60 and "127.0.3.1" not in peers or sys.argv[1:] and "127.0.3.1" not in peers:
    with socket.socket() as client:
        if libc.connect(client.fileno(), name, 16) == 0:
            peers.append(client.recv(64).decode().strip())
print("reached" if "127.0.3.1" in peers else "held")"""
        self.assertEqual(sandbox.run([*python(script), "until it works"]).stdout, "reached\n")
        self.assertEqual(self.outcome(confined("tcp:api.test:8080", options=["--quiet"]), script), ["held"])

    def test_without_the_supervisor_nothing_is_allowed(self):
        script = "print(reach('api.test'), flush=True); input(); print(reach('127.0.1.1'), reach('api.test'))"
        command = [*confined("tcp:api.test:8080", options=["--quiet"]), *python(script)]
        with sandbox.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
            self.assertEqual(program.stdout.readline(), "reached\n")
            supervisor = os.pidfd_open(find_supervisor(command))
            signal.pidfd_send_signal(supervisor, signal.SIGKILL)
            sandbox.wait_until(lambda: find_supervisor(command) is None, "the end of the supervisor")
            os.close(supervisor)
            self.assertEqual(program.communicate("\n", sandbox.TIMEOUT)[0], "EACCES unknown\n")


def find_supervisor(command):
    """It still has lzbox's command line, which names a profile that only this test uses."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if path.read_text().split("\0")[:-1] == command and len(os.listdir(path.parent / "task")) > 1:
                return int(path.parent.name)
        except (OSError, UnicodeError):
            continue
    return None


class Resolving(Case):
    def test_search_domains_hosts_file_and_long_answers(self):
        SERVER.zone["many.test"] = [f"127.0.6.{number}" for number in range(1, 100)]
        names = ["db", "listed.test", "localhost", "many.test"]
        rules = confined([f"tcp:{name}:8080" for name in names], landlock=True, on_violation="kill")
        self.assertEqual(self.outcome(rules, f"print(*map(reach, {names}), reach('127.0.6.99'))"), ["reached"] * 5)

    def test_a_udp_rule_lets_the_answer_in(self):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as peer:
            peer.bind(("127.0.1.1", 123))
            script = "s = socket.socket(type=socket.SOCK_DGRAM); s.sendto(b'?', ('api.test', 123)); print(s.recv(9))"
            with sandbox.start([*confined("udp:api.test:123"), *python(script)], stdout=subprocess.PIPE) as program:
                peer.settimeout(sandbox.TIMEOUT)
                peer.sendto(b"noon", peer.recvfrom(9)[1])
                self.assertEqual(program.communicate(timeout=sandbox.TIMEOUT)[0], b"b'noon'\n")

    def test_the_rule_resolver_names_the_host_to_add(self):
        log = sandbox.temp_folder() / "audit.jsonl"
        result = sandbox.run([*confined("resolver", options=["--audit", log]), *python("print(reach('api.test'))")])
        self.assertEqual((result.stdout, SERVER.names), ("unknown\n", set()))
        self.assertIn('"tcp:api.test:*"', log.read_text())
        self.assertRegex(result.stderr, r"^lzbox: denied connect tcp:api.test:\* \(python3, pid \d+\): .*\n$")

    def test_with_dns_every_name_resolves_but_only_the_named_is_reached(self):
        rules = confined("tcp:api.test:8080", include=["python", "dns"])
        self.assertEqual(self.outcome(rules, "print(reach('api.test'), reach('other.test'))"), ["reached", "EACCES"])
        self.assertEqual(self.denials, {"connect tcp:other.test:8080"})

    def test_sorting_addresses_is_no_violation_but_a_udp_client_is_one(self):
        SERVER.zone["api.test"] = ["127.0.1.1", "127.0.1.2", "::1"]
        script = "print(len(socket.getaddrinfo('api.test', 8080, type=socket.SOCK_STREAM)), flush=True)\n"
        script += "socket.socket(type=socket.SOCK_DGRAM).connect(('127.0.1.1', 8080))"
        rules = confined("tcp:127.0.0.0/8:8080", include=["python", "dns"], on_violation="kill")
        result = sandbox.run([*rules, *python(script)])
        self.assertEqual((result.returncode, result.stdout), (-signal.SIGSYS, "3\n"))

    def test_learning_gives_names(self):
        learned = sandbox.temp_folder() / "learned.yaml"
        script = "print(reach('api.test'), socket.gethostbyname('other.test'))"
        for options in (["--learn", learned], ["--profile", learned]):
            result = sandbox.run(sandbox.lzbox(*options, *python(script)))
            self.assertEqual(result.stdout, "reached 127.0.3.1\n", result.stderr)
        self.assertEqual(result.stderr, "")
        rules = set(re.findall(r"(?:tcp|udp):[^'\s]+", learned.read_text()))
        self.assertEqual(rules, {"tcp:api.test:8080", "tcp:other.test:0"})


class OwnListeners(Case):
    BIND = ("tcp:127.0.0.0/8:*", "tcp:[::]:*")

    def test_its_own_ports_in_any_process(self):
        script = """
four, six = listener(), listener("::1")
if os.fork() == 0:
    os._exit(print(reach("127.0.0.1", four[1]), reach("0.0.0.0", four[1]), reach("::1", six[1]), flush=True) or 0)
os.wait(), four[0].close()
print(reach("127.0.0.1", four[1]))"""
        rules = confined("tcp:self", ["tcp:127.0.0.1:1024-65535", "tcp:[::1]:0"], landlock=True, on_violation="kill")
        self.assertEqual(self.outcome(rules, script), ["reached", "reached", "reached", "ECONNREFUSED"])

    def test_an_inherited_listener(self):
        with socket.create_server(("127.0.0.1", 8090)) as server:
            found = self.outcome(confined("tcp:self"), "print(reach('127.0.0.1', 8090))", pass_fds=[server.fileno()])
        self.assertEqual(found, ["reached"])

    def test_no_other_service(self):
        script = "print(reach('127.0.0.1'), reach('0.0.0.0'), reach('::ffff:127.0.0.1'))"
        self.expect_held(confined("tcp:self", self.BIND), script, "EACCES EACCES EACCES")

    def test_the_same_port_at_another_address(self):
        script = "own = listener('127.0.0.2', 8091), listener('::', 8091); print(reach('127.0.0.1', 8091))"
        with socket.create_server(("127.0.0.1", 8091)):
            self.expect_held(confined("tcp:self", self.BIND), script, "EACCES")

    def test_a_listener_for_ipv6_only_opens_no_ipv4_address(self):
        """With these options the kernel's connect sends nothing, and so succeeds wherever it is let through."""
        script = """
TCP_FASTOPEN_CONNECT, TCP_FASTOPEN_NO_COOKIE = 30, 34
for port, dual_stack in (8094, False), (8095, True):
    server = socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=dual_stack)
    client = socket.socket()
    for option in TCP_FASTOPEN_CONNECT, TCP_FASTOPEN_NO_COOKIE:
        client.setsockopt(socket.IPPROTO_TCP, option, 1)
    print(client.connect_ex(("127.0.0.1", port)) == 0, reach("::1", port))"""
        found = self.outcome(confined("tcp:self", self.BIND), script)
        self.assertEqual(found, ["False", "reached", "True", "reached"])

    def test_a_port_that_is_shared_with_an_outsider(self):
        script = "own = listener(port=8092); print(reach('127.0.0.1', 8092))"
        with socket.create_server(("127.0.0.1", 8092), reuse_port=True):
            result = sandbox.run([*confined("tcp:self", self.BIND), *python(script)])
        self.assertEqual(result.stdout, "EACCES\n", result.stderr)

    def test_a_port_that_an_outsider_has_taken_over(self):
        script = "listener(port=8093)[0].close(); print(flush=True); input(); print(reach('127.0.0.1', 8093))"
        command = [*confined("tcp:self", self.BIND, ["--quiet"]), *python(script)]
        with sandbox.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
            program.stdout.readline()
            with socket.create_server(("127.0.0.1", 8093)):
                self.assertEqual(program.communicate("\n", sandbox.TIMEOUT)[0], "EACCES\n")


class Explaining(unittest.TestCase):
    def test_explain_follows_the_rules(self):
        rules = confined(["tcp:API.test.:443", "tcp:*.cdn.test:80-81", "tcp:self"], ["tcp:127.0.0.1:1024-65535"])
        allowed = ["connect tcp:api.test:443", "connect tcp:a.b.cdn.test:81", "connect tcp:self", "read /etc/hosts"]
        allowed += ["bind tcp:127.0.0.1:0"]
        denied = ["connect tcp:api.test:80", "connect udp:api.test:443", "connect tcp:cdn.test:80"]
        denied += ["bind tcp:api.test:443", "bind tcp:127.0.0.2:0", "connect family:netlink"]
        for question in allowed + denied:
            with self.subTest(question):
                result = sandbox.run([*rules, "--explain", *question.split()])
                self.assertEqual(result.stdout.split()[0], "allowed" if question in allowed else "denied", result)
