"""memcached's worker threads count for several clients at once."""

import socket
from concurrent.futures import ThreadPoolExecutor

import sandbox
import servers
import unconfined

sandbox.require_real_processor()


def ask(port, *requests):
    """The one-line answer to each request."""
    link = socket.create_connection((servers.HOST, port), sandbox.TIMEOUT)
    with link, link.makefile("rb") as answers:
        lines = []
        for request in requests:
            link.sendall(request + b"\r\n")
            lines.append(answers.readline().strip())
        return lines


class Memcached(unconfined.SameAsNative):
    def life(self, prefix):
        port = sandbox.free_port()
        command = [*prefix, sandbox.require_program("memcached"), "-l", servers.HOST, "-p", port, "-t", 4]
        with servers.running(command, sandbox.temp_folder(), lambda: servers.accepts(port)):
            stored = ask(port, b"set n 0 0 1\r\n0", b"add n 0 0 1\r\n7")
            with ThreadPoolExecutor(4) as pool:
                counts = pool.map(lambda _: ask(port, *[b"incr n 1"] * 100), range(4))
            return stored, sorted(int(count) for some in counts for count in some)

    def test_each_count_is_given_once(self):
        self.expect_both(self.life, ([b"STORED", b"NOT_STORED"], list(range(1, 401))))
