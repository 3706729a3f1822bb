"""The programs under measurement, copied to where the ordinary user can run them."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import sandbox


class Failure(Exception):
    """A figure could not be taken."""


class Stage:
    def __init__(self, build: Path, lzbox: Path) -> None:
        self.folder: Path = sandbox.temp_folder()
        self.lzbox = self._copy(lzbox)
        self.calls = self._copy(build / "bench/bench-calls")
        self.http_client = self._copy(build / "bench/bench-http-client")
        self.kernel_only = self._copy(build / "bench/bench-kernel-only")

    def _copy(self, program: Path) -> str:
        if not program.is_file():
            raise Failure(f"{program} is missing; run scripts/build")
        copy = Path(shutil.copy(program, self.folder))
        copy.chmod(0o755)
        return str(copy)


def output_of(command: Sequence[str], descriptors: Sequence[int] = ()) -> str:
    """Runs `command` as the ordinary user. It must succeed."""
    try:
        result = sandbox.run(command, as_user=True, pass_fds=descriptors)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if result.returncode != 0:
        raise Failure(f"status {result.returncode}: {result.stderr.strip()[-400:] or 'no message'}")
    return str(result.stdout)
