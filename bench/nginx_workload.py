"""The CPU time that nginx's worker spends on a request."""

import contextlib
import socket
import unittest
from collections.abc import Iterator
from dataclasses import dataclass

from contenders import Contender, Needs
from estimates import paired_median
from nginx_site import HOST, ServerError, Site
from plan import Effort, Plan, Probe
from server_time import CONNECTIONS, time_slice
from stage import Failure, Stage


@dataclass(frozen=True)
class Nginx:
    file_size: int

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
                server = stack.enter_context(site.serve(contender.prefix(stage, needs)))
                connections = [
                    stack.enter_context(socket.create_connection((HOST, site.port)))
                    for _ in range(CONNECTIONS)
                ]
            except (ServerError, OSError, AssertionError, unittest.SkipTest) as error:
                raise Failure(str(error)) from error
            workers = server.workers()
            client = [stage.http_client, "/file", str(self.file_size)]

            # The first slice pays for accepting, page faults and rewriting.
            time_slice(workers, client, connections)
            yield lambda: time_slice(workers, client, connections)
