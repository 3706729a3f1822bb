"""Private memory, as bench-memory counts it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from contenders import Contender, Needs
from estimates import paired_median
from plan import MEMORY, Effort, Plan, Probe
from stage import Stage, number_printed_by


@dataclass(frozen=True)
class Memory:
    of: str

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.program_rounds, [self.start], paired_median, MEMORY)

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        command = [*contender.prefix(stage, Needs(execute=[Path(stage.memory)])), stage.memory, self.of]
        yield lambda: number_printed_by(command)
