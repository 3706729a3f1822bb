"""Runs one workload under every contender, in shuffled rounds, so that drift falls on all alike."""

import contextlib
import random
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from contenders import KERNEL_ONLY, NATIVE, Contender
from estimates import Estimator, Figure, Samples
from stage import Failure, Stage

# Takes one sample: the nanoseconds that an operation cost.
Probe = Callable[[], float]


class Effort(NamedTuple):
    call_rounds: int
    server_rounds: int
    servers: int


FULL = Effort(call_rounds=20, server_rounds=100, servers=3)
QUICK = Effort(call_rounds=3, server_rounds=10, servers=1)
BASELINES = (NATIVE, KERNEL_ONLY)


class Plan(NamedTuple):
    rounds: int
    instances: int
    estimator: Estimator


class Workload(Protocol):
    def plan(self, effort: Effort) -> Plan: ...

    def start(self, contender: Contender, stage: Stage) -> AbstractContextManager[Probe]: ...


class Row(NamedTuple):
    workload: str
    contender: str
    outcome: Figure | Failure


def show_progress(workload: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{workload}: round {done} of {total}", end="\n" if done == total else "", file=sys.stderr)
    elif done == 0:
        print(f"{workload}: {total} rounds", file=sys.stderr)


def measure(
    name: str, workload: Workload, contenders: Mapping[str, Contender], stage: Stage, effort: Effort
) -> list[Row]:
    """A contender that fails drops out of this workload, and the others go on."""
    plan = workload.plan(effort)
    samples: dict[str, Samples] = {who: [[] for _ in range(plan.instances)] for who in contenders}
    entrants = [(who, series) for who in contenders for series in samples[who]]
    failures: dict[str, Failure] = {}

    with contextlib.ExitStack() as running:
        probes: dict[int, Probe] = {}
        for done in range(plan.rounds):
            show_progress(name, done, plan.rounds)
            for index in random.sample(range(len(entrants)), len(entrants)):
                who, series = entrants[index]
                if who in failures:
                    continue
                try:
                    if index not in probes:
                        probes[index] = running.enter_context(workload.start(contenders[who], stage))
                    series.append(probes[index]())
                except Failure as failure:
                    failures[who] = failure
        show_progress(name, plan.rounds, plan.rounds)

    baselines = {who: samples[who] for who in BASELINES if who in samples and who not in failures}
    return [
        Row(name, who, failures.get(who) or plan.estimator(samples[who], baselines)) for who in contenders
    ]
