"""Workloads that bench-calls times by the clock."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from contenders import Contender, Needs
from estimates import minimum
from plan import START_UP, Effort, Plan, Probe
from stage import Stage, number_printed_by

MILLISECONDS = 25


@dataclass(frozen=True)
class Call:
    """An operation of bench-calls, repeated inside the sandbox."""

    operation: Sequence[str]
    needs: Needs = Needs()
    options: Sequence[str] = ()

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.call_rounds, [self.start], minimum)

    def command(self, prefix: Sequence[str], stage: Stage) -> list[str]:
        return [*prefix, stage.calls, *self.options, str(MILLISECONDS), *self.operation]

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        command = self.command(contender.prefix(stage, self.needs), stage)
        yield lambda: number_printed_by(command)


class StartUp(Call):
    """A command timed from outside, with a new sandbox each time."""

    def plan(self, effort: Effort) -> Plan:
        return super().plan(effort)._replace(table=START_UP)

    def command(self, prefix: Sequence[str], stage: Stage) -> list[str]:
        return [stage.calls, str(MILLISECONDS), "spawn", *prefix, *self.operation]
