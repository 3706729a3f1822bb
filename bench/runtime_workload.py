"""node, java and javac on the files of bench/programs."""

import contextlib
import functools
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import sandbox
from call_workload import MILLISECONDS
from contenders import Contender, Needs
from estimates import minimum
from plan import Effort, Plan, Probe
from stage import Stage, find_program, number_printed_by, output_of

# The runtimes size their heaps by what /proc and /sys say, and Debian keeps Java's settings in /etc.
SYSTEM = [Path("/etc"), Path("/proc"), Path("/sys")]


@functools.cache
def prepare(tool: str) -> Path:
    """A copy of bench/programs that the ordinary user may write, with classes if `tool` needs them."""
    folder: Path = sandbox.temp_folder()
    shutil.copytree(Path(__file__).with_name("programs"), folder, dirs_exist_ok=True)
    sandbox.give_to_user(folder)
    if tool == "java":
        output_of([str(find_program("javac")), *map(str, folder.glob("*.java"))])
    return folder


@dataclass(frozen=True)
class Warm:
    """A program that times itself. In an argument, {} stands for the folder of the programs."""

    tool: str
    arguments: Sequence[str]

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.program_rounds, [self.start], minimum)

    def timer(self, stage: Stage) -> list[str]:
        return []

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        program, folder = find_program(self.tool).resolve(), prepare(self.tool)
        needs = Needs(read=SYSTEM, write=[folder], execute=[program.parents[1]])
        command = [*self.timer(stage), *contender.prefix(stage, needs), str(program)]
        command += [argument.format(folder) for argument in self.arguments]
        yield lambda: number_printed_by(command)


class Cold(Warm):
    """A program timed from outside, from the start of its sandbox to its exit."""

    def timer(self, stage: Stage) -> list[str]:
        return [stage.calls, str(MILLISECONDS), "spawn"]
