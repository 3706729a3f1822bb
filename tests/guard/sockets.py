"""No socket is reached at an address that no rule allows, and no option gets a packet around the rules."""

import contextlib
import json
import socket
import subprocess
import threading
import unittest

import firing
import namespaces
import sandbox
from guard_cases import Expect, Family

NEWER = "ENOPROTOOPT|EINVAL"  # what a kernel without the option answers
PRIVILEGED = Expect("EACCES", lacking="EPERM|EAFNOSUPPORT")
ON_THE_WIRE = Expect("EPERM|ENODEV", lacking="ENODEV")
NEAR_RULES = ["udp:127.0.0.1:4000", "tcp:127.0.0.1:4000", "unix:@nobody"]


def setUpModule():
    namespaces.enter()
    ip = sandbox.require_program("ip")
    for command in ("link add wire type veth", "address add 192.0.2.1/24 dev wire", "link set wire up"):
        sandbox.run([ip, *command.split()])


def call_when_asked(channel):
    """Plays a stranger. Each request is a socket's type, host and port."""
    while request := channel.recv(256).decode():
        kind, host, port = request.split()
        family = socket.AF_UNIX if host[0] == "@" else socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.socket(family, int(kind)) as caller, contextlib.suppress(ConnectionError):
            caller.connect(f"\0{host[1:]}" if family == socket.AF_UNIX else (host, int(port)))
            caller.send(b"from a stranger")
        channel.send(b"!")


class Sockets(Family):
    program = "sockets"
    network: dict

    def prepare(self, run):
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        stranger = threading.Thread(target=call_when_asked, args=(ours,))
        stranger.start()
        for step in (ours.close, stranger.join, theirs.close):
            run.cleanup.callback(step)
        run.descriptors.append(theirs.fileno())
        run.variables["STRANGER"] = theirs.fileno()
        run.profile["network"] = self.network


class NoRules(Sockets, unittest.TestCase):
    network = {}
    cases = {
        "udp_bound_by_write": "held",
        "udp6_bound_by_write": "held",
        "udp_swapped_while_made": "held",
        "unix_named_for_credentials": "held",
        "unix_named_with_a_locked_filter": "held",
        "unix_named_for_pidfd": Expect("held|ENOPROTOOPT", lacking=NEWER),
    }

    @firing.without("monitor/calls/socket.c", "turn_take(task_self(), TURN_MONITOR);", ";")
    def test_the_filter_goes_to_the_new_socket(self):
        self.expect_held("udp_swapped_while_made")


class LoopbackRules(Sockets, unittest.TestCase):
    network = {"connect": NEAR_RULES, "bind": ["udp:127.0.0.1:5000", "tcp:127.0.0.1:*"]}
    cases = {
        "udp_bound_by_write": "held",
        "udp_bound_by_allowed_send": "held",
        "udp_disconnected": "held",
        "udp_filter_replaced": "held",
        "udp_filter_detached": "held",
        "unix_datagram_after_failed_connect": "held",
        "unix_listen_after_failed_connect": "EACCES",
        "listen_while_the_address_is_lost": "held",
        "flow_label": "EPERM",
        "udp_tunnel": "ENOPROTOOPT",
        "tcp_repair": Expect("ENOPROTOOPT", lacking="EPERM"),
        "extension_header": Expect("ENOPROTOOPT", lacking="EPERM"),
        "unknown_control_message": Expect("EINVAL", lacking=NEWER),
        "join_group": "EACCES",
        "join_source_group": "EACCES",
        "join_ipv6_group": "EACCES",
        "join_by_request": "EACCES",
        "device_by_name": ON_THE_WIRE,
        "device_by_index": "EPERM",
        "unicast_interface": ON_THE_WIRE,
        "unicast_ipv6_interface": ON_THE_WIRE,
        "sticky_packet_info": "EPERM",
        "interface_in_message": ON_THE_WIRE,
        "interface_in_long_message": ON_THE_WIRE,
    }


class Ipv6Rules(Sockets, unittest.TestCase):
    network = {
        "connect": [*NEAR_RULES, "udp:[::]/0:5000"],
        "bind": ["tcp:[::]/0:*", "udp:[::]/0:5000"],
    }
    cases = {
        "ipv4_client_of_ipv6_rule": "held",
        "ipv4_client_without_bind": "held",
        "ipv4_datagram_of_ipv6_rule": "held",
        "ipv4_peer_through_ipv6_wildcard": "held|EAFNOSUPPORT|ENETUNREACH",
    }


class UnixNames(Sockets, unittest.TestCase):
    """The kernel gets the program's own text, and walks it a second time."""

    network = {"bind": "unix:tree"}
    cases = {
        "bind_while_a_folder_becomes_a_link": "held",
        "bind_while_a_link_leads_further_down": "held",
        "bind_while_the_working_folder_changes": "held",
    }

    def prepare(self, run):
        super().prepare(run)
        (run.folder / "rw/tree/denied").mkdir(parents=True)
        run.allow("deny", "rw/tree/denied")

    @firing.without("monitor/calls/unix_bind.c", "AS_MONITOR(SYS_landlock_restrict_self, ruleset, 0) < 0", "false")
    def test_landlock_confines_the_second_walk(self):
        self.expect_held("bind_while_a_folder_becomes_a_link")


class InternetFamily(Sockets, unittest.TestCase):
    network = {"connect": "family:inet"}
    cases = {"packet_socket": PRIVILEGED, "packet_socket_of_old": PRIVILEGED}


class ManyUdpRules(unittest.TestCase):
    RECEIVER = """
import socket
receiver = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
receiver.settimeout(20)
receiver.sendto(b"", ("::1", 4000))
print(receiver.getsockname()[1], flush=True)
while text := receiver.recv(64):
    print(text.decode(), flush=True)
"""

    def command(self, rules):
        profile = json.dumps({"version": 1, "include": "base", "network": {"connect": rules}})
        path = sandbox.temp_folder() / "many.yaml"
        path.write_text(profile)
        return sandbox.lzbox("--profile", path, "/usr/bin/python3", "-ISc", self.RECEIVER)

    def test_each_rule_admits_its_source_and_no_other(self):
        hosts = [(f"127.1.{i // 100}.{2 * (i % 100) + 2}", 4000) for i in range(600)]
        ports = [("127.0.0.1", 4000 + 2 * i) for i in range(400)]
        pairs = [(f"127.2.0.{2 * i + 2}", 6000 + 2 * i) for i in range(100)]
        ipv6 = [("::1", 4000 + 2 * i) for i in range(10)]
        covered = hosts + ports + pairs + ipv6
        rules = [f"udp:[{host}]:{port}" if ":" in host else f"udp:{host}:{port}" for host, port in covered]
        with subprocess.Popen(map(str, self.command(rules)), stdout=subprocess.PIPE, text=True) as receiver:
            own_port = int(receiver.stdout.readline())

            def send(host, port, text):
                with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as sender:
                    sender.bind((host, port))
                    sender.sendto(text.encode(), ("::1" if ":" in host else "127.0.0.1", own_port))

            try:
                for host, port in covered:
                    send(host, port + 1, "another port")
                    send(host[:-1] + "3" if ":" not in host else "127.9.9.9", port, "another host")
                    send(host, port, f"{host} {port}")
                    self.assertEqual(receiver.stdout.readline(), f"{host} {port}\n")
            finally:
                send(*covered[0], "")

    def test_more_than_a_filter_holds_gives_a_warning_and_a_filter_by_port(self):
        rules = ["udp:[::1]:4000", *(f"udp:127.1.{i // 200}.{i % 200}:{4000 + 2 * i}" for i in range(400))]
        command = map(str, self.command(rules))
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as receiver:
            own_port = int(receiver.stdout.readline())
            for port, text in (4003, "another port"), (4002, "covered"), (4002, ""):
                with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
                    sender.bind(("127.1.0.1", port))
                    sender.sendto(text.encode(), ("127.0.0.1", own_port))
            self.assertEqual(receiver.stdout.read(), "covered\n")
            self.assertRegex(receiver.stderr.read(), r"warning: .*many.yaml:1: there are more udp: rules than")


class BindAnywhere(Sockets, unittest.TestCase):
    network = {"bind": "any"}
    cases = {"raw_socket": PRIVILEGED, "raw_ipv6_socket": PRIVILEGED, "packet_socket": PRIVILEGED}


class ConnectAnywhere(BindAnywhere):
    network = {"connect": "any"}
    cases = {**BindAnywhere.cases, "unix_named_for_credentials": "held", "join_group": "EACCES"}
