"""Workloads that bench-calls times by the clock."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from contenders import Contender, Needs
from estimates import minimum
from rounds import Effort, Plan, Probe
from stage import Failure, Stage, output_of

MILLISECONDS = 25


def time_printed_by(command: Sequence[str]) -> float:
    output = output_of(command)
    try:
        # A peer may print a banner first.
        return float(output.split()[-1])
    except (IndexError, ValueError):
        raise Failure(f"expected a time, got {output[-80:]!r}") from None


@dataclass(frozen=True)
class Call:
    """An operation of bench-calls, repeated inside the sandbox."""

    operation: Sequence[str]
    needs: Needs = Needs()

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.call_rounds, 1, minimum)

    def command(self, prefix: Sequence[str], stage: Stage) -> list[str]:
        return [*prefix, stage.calls, str(MILLISECONDS), *self.operation]

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        command = self.command(contender.prefix(stage, self.needs), stage)
        yield lambda: time_printed_by(command)


class StartUp(Call):
    """A command timed from outside, with a new sandbox each time."""

    def command(self, prefix: Sequence[str], stage: Stage) -> list[str]:
        return [stage.calls, str(MILLISECONDS), "spawn", *prefix, *self.operation]
