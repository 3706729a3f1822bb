"""A DNS server of the test's own, which stands in for the machine's inside new namespaces."""

import contextlib
import ipaddress
import socket
import socketserver
import struct
import threading

import namespaces
import sandbox

ADDRESS = "127.0.0.53"
TYPES = {4: 1, 6: 28}
CNAME, NXDOMAIN, TRUNCATED = 5, 3, 0x200


def wire_name(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def record(owner, kind, data):
    return owner + struct.pack("!HHIH", kind, 1, 0, len(data)) + data


class NameServer:
    """`zone` maps a name to its addresses, or to the name that it is an alias of. `queries` are all that came."""

    def __init__(self):
        self.zone = {}
        self.queries = []
        self.names = set()

    def reply(self, query, limit):
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode("latin-1"))
            at += query[at] + 1
        name, kind = ".".join(labels).lower(), struct.unpack_from("!H", query, at + 1)[0]
        self.queries.append(query)
        self.names.add(name)
        owner, records, found = b"\xc0\x0c", [], self.zone.get(name)
        if isinstance(found, str):
            records.append(record(owner, CNAME, wire_name(found)))
            owner, found = wire_name(found), self.zone[found]
        addresses = map(ipaddress.ip_address, found or [])
        records += [record(owner, kind, each.packed) for each in addresses if TYPES[each.version] == kind]
        flags = 0x8580 | (NXDOMAIN if found is None else 0)
        if at + 5 + sum(map(len, records)) > limit:
            flags, records = flags | TRUNCATED, []
        return query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0) + query[12 : at + 5] + b"".join(records)

    def on_datagram(self, request, sender, _server):
        query, connection = request
        connection.sendto(self.reply(query, 512), sender)

    def on_stream(self, connection, _sender, _server):
        while length := connection.recv(2, socket.MSG_WAITALL):
            reply = self.reply(connection.recv(int.from_bytes(length), socket.MSG_WAITALL), 65535)
            connection.sendall(len(reply).to_bytes(2) + reply)


def serve_in_background(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def start():
    """Moves the test to a network that has only loopback, and makes the server the only one in /etc/resolv.conf."""
    namespaces.enter()
    folder = sandbox.temp_folder()
    files = {
        "resolv.conf": f"nameserver {ADDRESS}\nsearch corp.test\n",
        "hosts": f"127.0.0.1 localhost {socket.gethostname()}\n127.0.0.9 listed.test # and a comment\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    }
    for name, text in files.items():
        namespaces.replace(f"/etc/{name}", sandbox.write_profile(folder, text, name))
    server = NameServer()
    serve_in_background(socketserver.UDPServer((ADDRESS, 53), server.on_datagram))
    serve_in_background(socketserver.TCPServer((ADDRESS, 53), server.on_stream))
    return server


def start_greeter(port):
    """Tells each TCP client the address that it has reached."""

    def greet(connection, _sender, _server):
        with contextlib.suppress(ConnectionError):
            connection.sendall(f"{connection.getsockname()[0]}\n".encode())

    return serve_in_background(socketserver.TCPServer(("0.0.0.0", port), greet))
