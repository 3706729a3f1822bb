"""What a workload runs under. A contender is the words that go before the workload's command."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import sandbox
from nginx_site import HOST
from stage import Stage


class Needs(NamedTuple):
    """What a workload uses beyond the system's own files."""

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    execute: Sequence[Path] = ()
    ports: Sequence[int] = ()
    profile: str = "base"

    def options(self, port_format: str) -> list[str]:
        rules = {
            "--read": self.read,
            "--write": self.write,
            "--exec": self.execute,
            "--bind": [port_format.format(port) for port in self.ports],
        }
        return [word for option, values in rules.items() for value in values for word in (option, str(value))]


class Contender(NamedTuple):
    prefix: Callable[[Stage, Needs], list[str]]
    needs_keys: bool = False


def peer(words: Sequence[str]) -> Contender:
    return Contender(lambda stage, needs: list(words))


def kernel_only(stage: Stage, needs: Needs) -> list[str]:
    system = "--exec /usr --read /etc --read /proc --read /sys --write /dev/null --read /dev/zero".split()
    return [stage.kernel_only, *system, "--exec", str(stage.folder), *needs.options("{}"), "--"]


def lzbox(*options: str) -> Contender:
    def prefix(stage: Stage, needs: Needs) -> list[str]:
        return [stage.lzbox, *options, "--profile", needs.profile, *needs.options(f"tcp:{HOST}:{{}}"), "--"]

    return Contender(prefix, needs_keys="--no-mpk" not in options)


NATIVE = "native"
KERNEL_ONLY = "kernel-only"

CONTENDERS = {
    NATIVE: peer([]),
    KERNEL_ONLY: Contender(kernel_only),
    "lzbox": lzbox(),
    "lzbox-intercept-all": lzbox("--intercept", "all"),
    "lzbox-rewrite-off": lzbox("--rewrite", "off"),
    "lzbox-no-mpk": lzbox("--no-mpk"),
}


def has_keys(stage: Stage) -> bool:
    """Asks --doctor, so that a broken lzbox shows as a failure and not as a machine without keys."""
    lines = sandbox.run([stage.lzbox, "--doctor"], as_user=True).stdout.splitlines()
    lacks = ("missing protection keys:", "missing signals on a key-protected stack:")
    return not any(line.startswith(lacks) for line in lines)
