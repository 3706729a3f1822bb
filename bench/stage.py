"""The programs under measurement, copied to where the ordinary user can run them."""

import functools
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import sandbox


class Failure(Exception):
    """A figure could not be taken."""


class Stage:
    def __init__(self, build: Path, lzbox: Path, other_cpus: Sequence[int]) -> None:
        self.other_cpus = other_cpus
        self.folder: Path = sandbox.temp_folder()
        self.lzbox = self._copy(lzbox)
        self.calls = self._copy(build / "bench/bench-calls")
        self.http_client = self._copy(build / "bench/bench-http-client")
        self.kernel_only = self._copy(build / "bench/bench-kernel-only")
        self.memory = self._copy(build / "bench/bench-memory")
        self.plugin = self._copy(build / "bench/empty.so")
        self.vector_plugin = self._copy(build / "bench/empty-vectors.so")
        self.libc_plugin = self._copy(build / "bench/empty-libc.so")
        self.redis_client = self._copy(build / "bench/bench-redis-client")

    @functools.cached_property
    def sandlock(self) -> str:
        """cargo installs it in the caller's home folder, which may be closed to the ordinary user."""
        installed = shutil.which("sandlock")
        return self._copy(Path(installed)) if installed else "sandlock"

    def _copy(self, program: Path) -> str:
        if not program.is_file():
            raise Failure(f"{program} is missing; run scripts/build")
        copy = Path(shutil.copy(program, self.folder))
        copy.chmod(0o755)
        return str(copy)


def find_program(name: str) -> Path:
    """Links are kept, since a program such as redis-server acts on the name that it is called by."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if path is None:
        raise Failure(f"{name} is not installed; run scripts/install-packages test")
    return Path(path)


def user_folder() -> Path:
    folder: Path = sandbox.temp_folder()
    sandbox.give_to_user(folder)
    return folder


def output_of(command: Sequence[str], descriptors: Sequence[int] = ()) -> str:
    """Runs `command` as the ordinary user. It must succeed."""
    try:
        result = sandbox.run(command, as_user=True, pass_fds=descriptors)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if result.returncode != 0:
        raise Failure(f"status {result.returncode}: {result.stderr.strip()[-400:] or 'no message'}")
    return str(result.stdout)


def number_printed_by(command: Sequence[str]) -> float:
    output = output_of(command)
    try:
        # A peer may print a banner first.
        return float(output.split()[-1])
    except (IndexError, ValueError):
        raise Failure(f"expected a number, got {output[-80:]!r}") from None
