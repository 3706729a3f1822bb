"""Runs one workload under every contender, in shuffled rounds, so that drift falls on all alike."""

import contextlib
import random
import sys
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from contenders import Contender
from estimates import Figure, Samples
from plan import Plan, Probe, Table
from stage import Failure, Stage

FEWEST_ROUNDS = 3


class Row(NamedTuple):
    workload: str
    contender: str
    table: Table
    outcome: Figure | Failure


def show_progress(workload: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{workload}: round {done} of {total}", end="\n" if done == total else "", file=sys.stderr)
    elif done == 0:
        print(f"{workload}: {total} rounds", file=sys.stderr)


def each_round(name: str, total: int, seconds: float, notes: list[str]) -> Iterator[None]:
    """Stops early if one more round like the last would not end within `seconds`."""
    deadline = time.monotonic() + seconds
    last = 0.0
    for done in range(total):
        began = time.monotonic()
        if done >= FEWEST_ROUNDS and began + last > deadline:
            notes.append(f"{name} had time for {done} of its {total} rounds.")
            total = done
            break
        show_progress(name, done, total)
        yield
        last = time.monotonic() - began
    show_progress(name, total, total)


def measure(
    name: str, plan: Plan, contenders: Mapping[str, Contender], stage: Stage, rounds: Iterator[None]
) -> list[Row]:
    """A contender that fails drops out of this workload, and the others go on."""
    samples: dict[str, Samples] = {who: [[] for _ in plan.instances] for who in contenders}
    entrants = [(who, *pair) for who in contenders for pair in zip(plan.instances, samples[who])]
    failures: dict[str, Failure] = {}

    with contextlib.ExitStack() as running:
        probes: dict[int, Probe] = {}
        for _ in rounds:
            for index in random.sample(range(len(entrants)), len(entrants)):
                who, start, series = entrants[index]
                if who in failures:
                    continue
                try:
                    if index not in probes:
                        probes[index] = running.enter_context(start(contenders[who], stage))
                    series.append(probes[index]())
                except Failure as failure:
                    failures[who] = failure

    baselines = {who: samples[who] for who in plan.table.baselines if who in samples and who not in failures}
    return [
        Row(name, who, plan.table, failures.get(who) or plan.estimator(samples[who], baselines))
        for who in contenders
    ]
