"""The CPU time that nginx's worker spends on a request."""

import contextlib
import socket
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from contenders import Contender, Needs
from estimates import paired_median
from nginx_site import HOST, ServerError, Site
from rounds import Effort, Plan, Probe
from stage import Failure, Stage, output_of

CONNECTIONS = 16
TURNS = 16


def cpu_ns(pid: int) -> int:
    """Exact while the process is off the CPU, which it is whenever we run, as we share one."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
    except OSError as error:
        raise Failure(f"cannot read the worker's CPU time: {error}") from error


@dataclass(frozen=True)
class Nginx:
    file_size: int

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.server_rounds, effort.servers, paired_median)

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        site = Site()
        site.write("www/file", bytes(self.file_size))
        site.configure("keepalive_requests 1000000000; keepalive_timeout 1h; client_header_timeout 1h;")
        needs = Needs(
            [site.profile.parent, site.www], [site.run], ports=[site.port], profile=str(site.profile)
        )

        with contextlib.ExitStack() as stack:
            try:
                server = stack.enter_context(site.serve(contender.prefix(stage, needs)))
                connections = [
                    stack.enter_context(socket.create_connection((HOST, site.port)))
                    for _ in range(CONNECTIONS)
                ]
            except (ServerError, OSError, AssertionError, unittest.SkipTest) as error:
                raise Failure(str(error)) from error
            workers = server.workers()
            descriptors = [connection.fileno() for connection in connections]
            client = [stage.http_client, "/file", *map(str, [self.file_size, TURNS, *descriptors])]

            def probe() -> float:
                before = sum(map(cpu_ns, workers))
                output_of(client, descriptors)
                return (sum(map(cpu_ns, workers)) - before) / (CONNECTIONS * TURNS)

            # The first slice pays for accepting, page faults and rewriting.
            if probe() == 0:
                raise Failure("this kernel keeps no CPU time in /proc/PID/schedstat")
            yield probe
