"""The CPU time that nginx's workers spend on a request."""

import contextlib
import os
import signal
import socket
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import sandbox
from contenders import Contender, Needs
from estimates import paired_median
from nginx_site import HOST, Server, ServerError, Site, get
from plan import Effort, Plan, Probe
from server_time import CONNECTIONS, http_probe
from stage import Failure, Stage


def connect_to_each_worker(server: Server, stack: contextlib.ExitStack) -> list[socket.socket]:
    """One worker would accept them all, so the others are stopped while each gets its share."""
    workers, connections = server.workers(), []
    for worker in workers:
        for other in workers - {worker}:
            os.kill(other, signal.SIGSTOP)
            sandbox.wait_until(lambda: ") T " in Path(f"/proc/{other}/stat").read_text(), "a worker to stop")
        for _ in range(CONNECTIONS // len(workers)):
            connections.append(stack.enter_context(socket.create_connection((HOST, server.port))))
        # Connections are accepted in order, so once a later one is answered the worker holds these.
        get(server.port)
        for other in workers - {worker}:
            os.kill(other, signal.SIGCONT)
    return connections


@dataclass(frozen=True)
class Nginx:
    file_size: int
    workers: int = 1

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.server_rounds, [self.start] * effort.servers, paired_median)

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
                server = stack.enter_context(site.serve(contender.prefix(stage, needs), self.workers))
                connections = connect_to_each_worker(server, stack)
            except (ServerError, OSError, AssertionError, unittest.SkipTest) as error:
                raise Failure(str(error)) from error
            yield http_probe(stage, server.workers(), self.file_size, connections)
