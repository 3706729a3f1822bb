"""The CPU time that a server spends on a request, from a slice of requests."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from socket import socket

from stage import Failure, Stage, output_of

CONNECTIONS = 16
TURNS = 16
REQUESTS = CONNECTIONS * TURNS


def cpu_ns(pids: Collection[int]) -> int:
    """Exact while the threads are off the CPU, which they are whenever we run, as we share one."""
    try:
        threads = [thread for pid in pids for thread in Path(f"/proc/{pid}/task").iterdir()]
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads)
    except OSError as error:
        raise Failure(f"cannot read the server's CPU time: {error}") from error


def time_slice(pids: Collection[int], client: Sequence[str], connections: Sequence[socket]) -> float:
    descriptors = [connection.fileno() for connection in connections]
    before = cpu_ns(pids)
    output_of([*client, str(TURNS), *map(str, descriptors)], descriptors)
    spent = cpu_ns(pids) - before
    if spent == 0:
        raise Failure("this kernel keeps no CPU time in /proc/PID/schedstat")
    return spent / REQUESTS


def http_probe(stage: Stage, pids: Collection[int], size: int, connections: Sequence[socket]) -> Callable[[], float]:
    """Times requests for /file, which has `size` bytes."""
    client = [stage.http_client, "/file", str(size)]
    # The first slice pays for accepting, page faults and rewriting.
    time_slice(pids, client, connections)
    return lambda: time_slice(pids, client, connections)
