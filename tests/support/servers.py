"""A server's whole life on a loopback port, as the ordinary user, natively or under `unconfined`."""

import contextlib
import signal
import socket

import sandbox
import unconfined

HOST = "127.0.0.1"


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextlib.contextmanager
def running(command, folder, ready, stop=signal.SIGTERM):
    """Yields once `ready()` is true. Afterwards the signal `stop` must end the server with status 0."""
    log = folder / "output"
    sandbox.give_to_user(folder)
    options = {"as_user": True, "cwd": folder, "env": unconfined.ENVIRONMENT}
    with log.open("w") as stream, sandbox.start(command, stdout=stream, stderr=stream, **options) as server:
        sandbox.wait_until(lambda: server.poll() is not None or ready(), "the server")
        if server.poll() is not None:
            raise AssertionError(f"the server ended early, with {server.returncode}: {log.read_text()}")
        yield server
        server.send_signal(stop)
        if server.wait(sandbox.TIMEOUT) != 0:
            raise AssertionError(f"the server ended with {server.returncode}: {log.read_text()}")


def client(prefix, command, folder):
    """The output of `command`, which must succeed."""
    result = sandbox.run([*prefix, *command], as_user=True, cwd=folder, env=unconfined.ENVIRONMENT)
    if result.returncode != 0:
        raise AssertionError(f"{command[0]} ended with {result.returncode}: {result.stdout}{result.stderr}")
    return result.stdout
