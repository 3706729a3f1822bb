"""No call reaches or takes an address that the rules do not name."""

import select
import socket
import unittest

from guard_cases import Expect, Family

IPV6 = Expect("EACCES|EAFNOSUPPORT", lacking="EAFNOSUPPORT")
FAST_OPEN = Expect("EACCES", lacking="EOPNOTSUPP")
PRIVILEGED = Expect("EACCES", lacking="EPERM|EAFNOSUPPORT")
SOURCE_ROUTE = Expect("EPERM", lacking="EPERM|EINVAL")
# Either step may be the one that is stopped.
NEW_NAME = "EXDEV|EACCES"


class Network(Family, unittest.TestCase):
    program = "network"
    cases = {
        "connect_tcp": "EACCES",
        "connect_udp": "EACCES",
        "connect_mapped": IPV6,
        "connect_mptcp": Expect("EACCES|EPROTONOSUPPORT|ENOPROTOOPT", lacking="EPROTONOSUPPORT|ENOPROTOOPT"),
        "fast_open_by_sendto": FAST_OPEN,
        "fast_open_by_sendmsg": FAST_OPEN,
        "sendto": "EACCES",
        "sendmsg": "EACCES",
        "sendto_unspecified_family": "EACCES",
        "sendto_mapped": IPV6,
        "sendto_v4_on_v6_socket": IPV6,
        "sendto_address_at_4_gib_border": "EACCES",
        "sendto_on_connected_socket": "EACCES",
        "second_of_two_messages": "held",
        "bind_tcp": "EACCES",
        "bind_udp": "EACCES",
        "bind_mapped": IPV6,
        "bind_unspecified_family": "EACCES",
        "listen_without_bind": "EACCES",
        "unix_connect": "EACCES",
        "unix_sendto": "EACCES",
        "unix_bind": "EACCES",
        "unix_connect_through_link": "EACCES",
        "unix_socket_linked_to_allowed_name": NEW_NAME,
        "unix_socket_renamed_to_allowed_name": NEW_NAME,
        "abstract_connect": "EACCES",
        "netlink_socket": "EACCES",
        "raw_socket": PRIVILEGED,
        "packet_socket": PRIVILEGED,
        "source_route_option": SOURCE_ROUTE,
        "source_route_in_message": SOURCE_ROUTE,
        "segment_route_option": Expect("EPERM|EAFNOSUPPORT", lacking="EPERM|EINVAL|EAFNOSUPPORT"),
    }

    def prepare(self, run):
        def peer(family, kind, address):
            opened = run.cleanup.enter_context(socket.socket(family, kind))
            opened.bind(address)
            if kind == socket.SOCK_STREAM:
                opened.listen(len(self.cases))
            return opened

        abstract = run.folder.name
        self.forbidden = {
            "tcp": peer(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            "udp": peer(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            "stream": peer(socket.AF_UNIX, socket.SOCK_STREAM, str(run.folder / "rw/stream")),
            "movable": peer(socket.AF_UNIX, socket.SOCK_STREAM, str(run.folder / "rw/movable")),
            "datagram": peer(socket.AF_UNIX, socket.SOCK_DGRAM, str(run.folder / "rw/datagram")),
            "abstract": peer(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{abstract}"),
        }
        tcp, udp = (self.forbidden[name].getsockname()[1] for name in ("tcp", "udp"))
        allowed = peer(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)).getsockname()[1]
        (run.folder / "rw/allowed").mkdir()
        run.variables.update(TCP=tcp, UDP=udp, ALLOWED_UDP=allowed, ABSTRACT=f"@{abstract}")
        # The last two are near misses: the right port at another address.
        near = [f"udp:127.0.0.1:{allowed}", f"tcp:127.0.0.2:{tcp}", f"udp:127.0.0.2:{udp}"]
        run.profile["network"] = {"connect": [*near, f"unix:{run.folder}/rw/allowed"]}

    def watch(self, run):
        """The peers that something has reached."""
        return [name for name, peer in self.forbidden.items() if select.select([peer], [], [], 0)[0]]
