"""The CPU time that lighttpd spends on a request."""

import contextlib
import socket
from collections.abc import Iterator
from dataclasses import dataclass

import sandbox
import servers
from contenders import Contender, Needs
from estimates import paired_median
from nginx_site import HOST, leaves_below
from plan import Effort, Plan, Probe
from server_time import CONNECTIONS, http_probe
from stage import Failure, Stage, find_program, user_folder

# The connections must last through every round.
CONFIGURATION = """
server.bind = "{host}"
server.port = {port}
server.document-root = "{folder}"
server.upload-dirs = ("{folder}")
server.max-keep-alive-requests = 65535
server.max-keep-alive-idle = 3600
server.max-read-idle = 3600
"""


@dataclass(frozen=True)
class Lighttpd:
    file_size: int

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.server_rounds, [self.start] * effort.servers, paired_median)

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        folder, port = user_folder(), sandbox.free_port()
        (folder / "conf").write_text(CONFIGURATION.format(host=HOST, port=port, folder=folder))
        (folder / "file").write_bytes(bytes(self.file_size))
        sandbox.give_to_user(folder)
        log = folder / "log"
        command = contender.prefix(stage, Needs(read=[folder], ports=[port]))
        command += [str(find_program("lighttpd")), "-D", "-f", str(folder / "conf")]

        with contextlib.ExitStack() as stack:
            try:
                stream = stack.enter_context(log.open("ab"))
                server = stack.enter_context(sandbox.start(command, as_user=True, stdout=stream, stderr=stream))
                sandbox.wait_until(lambda: server.poll() is not None or servers.accepts(port), "lighttpd")
                if server.poll() is not None:
                    raise Failure(f"lighttpd ended with status {server.returncode}: {log.read_text()[-400:]}")
                connections = [stack.enter_context(socket.create_connection((HOST, port))) for _ in range(CONNECTIONS)]
            except (OSError, AssertionError) as error:
                raise Failure(str(error)) from error
            yield http_probe(stage, leaves_below(server.pid) or {server.pid}, self.file_size, connections)
