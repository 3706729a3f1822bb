"""A copy of examples/nginx on a loopback port, run by the ordinary user. bench/ uses it too."""

import contextlib
import os
import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import namespaces
import sandbox

HOST = "127.0.0.1"
EXAMPLE = sandbox.SOURCE / "examples/nginx"
PAGE = (EXAMPLE / "www/index.html").read_bytes()
STOCK_PAGE = Path("/var/www/html/index.html")


class ServerError(Exception):
    """nginx, or the command around it, ended before it served anything."""


class Answer(NamedTuple):
    status: int
    body: bytes


class Request:
    """A GET on a connection of its own, sent but for its last line, so that it can be left pending."""

    def __init__(self, port: int, path: str = "/") -> None:
        self._connection = socket.create_connection((HOST, port), sandbox.TIMEOUT)
        try:
            self._connection.sendall(f"GET {path} HTTP/1.0\r\n".encode())
        except OSError:
            self._connection.close()
            raise

    def finish(self) -> Answer:
        """The status is 0 if the server closed the connection without a word."""
        with self._connection, self._connection.makefile("rb") as stream:
            self._connection.sendall(b"\r\n")
            head, _, body = stream.read().partition(b"\r\n\r\n")
        return Answer(int(head.split()[1]) if head else 0, body)


def get(port: int, path: str = "/") -> Answer:
    return Request(port, path).finish()


def replace_stock_folders(*others: str) -> None:
    """Moves this process where port 80, the pid file, the logs and the web root are not the machine's own."""
    sandbox.require_program("nginx")
    namespaces.enter()
    namespaces.empty("/run", "/var/log/nginx", "/var/lib/nginx", STOCK_PAGE.parent, *others)
    STOCK_PAGE.write_bytes(PAGE)
    STOCK_PAGE.chmod(0o644)


def live_parents() -> dict[int, int]:
    """The parent of each process that has not ended. Not every kernel has /proc/PID/task/TID/children."""
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            head, _, tail = Path("/proc", name, "stat").read_bytes().rpartition(b")")
            state, parent = tail.split()[:2]
            if state != b"Z" and not head.endswith(b"(lzbox-conductor"):  # followers are not the server's own
                parents[int(name)] = int(parent)
    return parents


def leaves_below(ancestor: int) -> set[int]:
    """The descendants without children: nginx's workers, however many wrappers stand above the master."""
    parents = live_parents()
    family = [ancestor]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return set(family[1:]) - set(parents.values())


class Site:
    """The files and the port of one server."""

    def __init__(self) -> None:
        self.folder: Path = sandbox.temp_folder()
        self.www = self.folder / "www"
        self.run = self.folder / "run"
        self.profile = self.folder / "conf/profile.yaml"
        for source in EXAMPLE.glob("*/*"):
            self.write(source.relative_to(EXAMPLE), source.read_bytes())
        self.run.mkdir()
        sandbox.give_to_user(self.run)

        # Bound but not listening, it lets nginx in and keeps the kernel from handing the port to others.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind((HOST, 0))
        self.port: int = self._reservation.getsockname()[1]
        self.configure()

    def close(self) -> None:
        """For a site that may not have been served."""
        self._reservation.close()

    def write(self, name: str | Path, content: bytes) -> Path:
        """Writes a file that the ordinary user can read, whatever the umask."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.parent.chmod(0o755)
        path.write_bytes(content)
        path.chmod(0o644)
        return path

    def configure(self, directives: str = "") -> None:
        """Sets what the server block holds beside the example's own lines."""
        self.write("conf/local.conf", f"listen {HOST}:{self.port};\n{directives}\n".encode())

    def lzbox_options(self) -> list[str]:
        return ["--profile", str(self.profile), "--bind", f"tcp:{HOST}:{self.port}"]

    @contextlib.contextmanager
    def serve(self, prefix: Sequence[str] = (), workers: int = 1, **options: Any) -> Iterator["Server"]:
        """Runs nginx after the words of `prefix`, and yields once it answers. A site is served once."""
        program = sandbox.require_program("nginx")
        command = [*prefix, program, "-p", self.folder, "-c", "conf/nginx.conf"]
        command += ["-g", f"worker_processes {workers};"]
        log = self.folder / "stderr"
        with (
            self._reservation,
            log.open("ab") as stream,
            sandbox.start(command, as_user=True, stdout=stream, stderr=stream, **options) as process,
        ):
            server = Server(process, self.port, log)
            sandbox.wait_until(server.answers, "nginx to answer")
            sandbox.wait_until(lambda: len(server.workers()) >= workers, "nginx's workers")
            try:
                yield server
            finally:
                server.stop()


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int, log: Path) -> None:
        self.process = process
        self.port = port
        self._log = log

    def stderr(self) -> str:
        """nginx's error log and lzbox's denials."""
        return self._log.read_text(errors="replace")

    def workers(self) -> set[int]:
        return leaves_below(self.process.pid)

    def answers(self) -> bool:
        if self.process.poll() is not None:
            raise ServerError(f"nginx ended with status {self.process.returncode}: {self.stderr().strip()}")
        try:
            return get(self.port).status != 0
        except ConnectionError:
            return False

    def stop(self) -> None:
        """Signals the master itself, since a wrapper may die of the signal and leave nginx running."""
        if self.process.poll() is not None:
            return
        parents = live_parents()
        for master in {parents[worker] for worker in self.workers() if worker in parents}:
            os.kill(master, signal.SIGTERM)
        # If it hangs, sandbox.start kills the whole group.
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(sandbox.TIMEOUT)
