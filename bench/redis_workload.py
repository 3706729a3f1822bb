"""The CPU time that redis spends on a request."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import sandbox
from contenders import Contender, Needs
from estimates import paired_median
from nginx_site import HOST, leaves_below
from plan import Effort, Plan, Probe
from server_time import CONNECTIONS, REQUESTS, time_slice
from stage import Failure, Stage, find_program, user_folder

VALUE = "abc"
VALUE_ANSWER = f"${len(VALUE)}\r\n{VALUE}"


def encode(words: Sequence[str]) -> str:
    return f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)


def tell(connection: socket.socket, words: Sequence[str]) -> None:
    try:
        connection.sendall(encode(words).encode())
        with connection.makefile("rb") as stream:
            answer = stream.readline()
    except OSError as error:
        raise Failure(f"redis {words[0]}: {error}") from error
    if not answer.startswith((b"+", b":")):
        raise Failure(f"redis answered {words[0]} with {answer!r}")


@contextlib.contextmanager
def serve(contender: Contender, stage: Stage) -> Iterator[tuple[set[int], list[socket.socket]]]:
    """Yields the server's pid and connections to it."""
    folder, port = user_folder(), sandbox.free_port()
    log = folder / "log"
    needs = Needs(read=[Path("/proc"), Path("/sys")], write=[folder], ports=[port])
    command = [*contender.prefix(stage, needs), str(find_program("redis-server"))]
    # Its housekeeping would fall into the slices at random, so it runs as seldom as it can.
    command += ["--bind", HOST, "--port", str(port), "--dir", str(folder), "--save", "", "--hz", "1"]

    with contextlib.ExitStack() as stack:
        try:
            stream = stack.enter_context(log.open("ab"))
            server = stack.enter_context(sandbox.start(command, as_user=True, stdout=stream, stderr=stream))
            # Only the log shows that the port is this server's, and not somebody's who took it first.
            sandbox.wait_until(lambda: "Ready to" in log.read_text() or server.poll() is not None, "redis")
            if server.poll() is not None:
                raise Failure(f"redis ended with status {server.returncode}: {log.read_text()[-400:]}")
            connections = [
                stack.enter_context(socket.create_connection((HOST, port))) for _ in range(CONNECTIONS)
            ]
        except (OSError, AssertionError) as error:
            raise Failure(str(error)) from error
        try:
            yield leaves_below(server.pid) or {server.pid}, connections
        finally:
            # An orderly end lets a wrapper clean up. If it hangs, sandbox.start kills the whole group.
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                connections[0].sendall(encode(["SHUTDOWN", "NOSAVE"]).encode())
                server.wait(5)


@dataclass(frozen=True)
class Redis:
    request: Sequence[str]
    answer: str  # how it starts
    reset: Sequence[str]  # sent before each slice, so that all find the same data

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.server_rounds, [self.start] * effort.servers, paired_median)

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        client = [stage.redis_client, encode(self.request), self.answer]
        with serve(contender, stage) as (pids, connections):

            def probe() -> float:
                tell(connections[0], self.reset)
                return time_slice(pids, client, connections)

            # The first slice pays for accepting, page faults and rewriting.
            probe()
            yield probe


GET = Redis(["GET", "key"], VALUE_ANSWER, reset=["SET", "key", VALUE])
LPUSH = Redis(["LPUSH", "list", VALUE], ":", reset=["DEL", "list"])
LPOP = Redis(["LPOP", "list"], VALUE_ANSWER, reset=["LPUSH", "list", *[VALUE] * REQUESTS])
