"""What a workload tells the rest: how often to run what, and how to present the result."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from contenders import BUBBLEWRAP, KERNEL_ONLY, NATIVE, Contender
from estimates import SMALL, Estimator
from stage import Stage

# Takes one sample: what an operation cost.
Probe = Callable[[], float]
Instance = Callable[[Contender, Stage], AbstractContextManager[Probe]]


class Effort(NamedTuple):
    call_rounds: int
    server_rounds: int
    program_rounds: int
    servers: int


FULL = Effort(call_rounds=20, server_rounds=60, program_rounds=5, servers=3)
QUICK = Effort(call_rounds=3, server_rounds=10, program_rounds=1, servers=1)


class Table(NamedTuple):
    title: str
    unit: str
    baselines: Sequence[str]


TIME = Table("Time", "ns", (NATIVE, KERNEL_ONLY))
START_UP = Table("Start-up", "ns", (NATIVE, KERNEL_ONLY, BUBBLEWRAP))
LEADER = Table("Time, with a follower", "ns", (NATIVE, KERNEL_ONLY, "lzbox-intercept-all"))
MEMORY = Table("Private memory", "KiB", (NATIVE, KERNEL_ONLY))
SCALING = Table("Scaling: the large case, against the same contender's small one", "ns", (SMALL,))


class Plan(NamedTuple):
    rounds: int
    instances: Sequence[Instance]  # each contender has all of them, and each gives one sample a round
    estimator: Estimator
    table: Table = TIME
    cpus: int = 1


class Workload(Protocol):
    def plan(self, effort: Effort) -> Plan: ...
