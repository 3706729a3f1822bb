"""The same call in a small case and a large one, in the same shuffled rounds."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import sandbox
from call_workload import Call
from contenders import Contender, Needs
from estimates import growth
from plan import SCALING, Effort, Instance, Plan, Probe
from stage import Stage, user_folder

FEW_RULES = 10
MANY_RULES = 10_000
MANY_GLOBS = 1_000


@dataclass(frozen=True)
class Scaling:
    small: Instance
    large: Instance
    cpus: int = 1

    def plan(self, effort: Effort) -> Plan:
        # Half as many rounds, as each has two samples.
        return Plan((effort.call_rounds + 1) // 2, [self.small, self.large], growth, SCALING, self.cpus)


def tenfold(call: Call, option: str, count: int) -> Scaling:
    small, large = (replace(call, options=[option, str(number)]) for number in (count, 10 * count))
    return Scaling(small.start, large.start)


def two_threads(call: Call) -> Scaling:
    def both(contender: Contender, stage: Stage) -> contextlib.AbstractContextManager[Probe]:
        return replace(call, options=["-p", str(stage.other_cpus[0])]).start(contender, stage)

    # The small case has an idle thread, since the kernel and glibc take short cuts when there is only one.
    return Scaling(replace(call, options=["-t", "1"]).start, both, cpus=2)


@functools.cache
def ruled_folders() -> list[Path]:
    """Siblings, so that a matcher must tell them apart at one level; real, so that Landlock gets each."""
    root = user_folder()
    folders = [root / f"{number:05}" for number in range(MANY_RULES)]
    for folder in folders:
        folder.mkdir()
    (folders[MANY_RULES // 2] / "file").touch()
    sandbox.give_to_user(root)
    return folders


def open_under(rules: int) -> Instance:
    @contextlib.contextmanager
    def start(contender: Contender, stage: Stage) -> Iterator[Probe]:
        folders = ruled_folders()
        needs = Needs(read=folders[:: MANY_RULES // rules])
        with Call(["open", str(folders[MANY_RULES // 2] / "file")], needs).start(contender, stage) as probe:
            yield probe

    return start


def under_deny_globs(call: Call) -> Scaling:
    """Each glob can match in any folder, and none matches the file."""
    globs = [f"**/*.ext{number}" for number in range(MANY_GLOBS)]
    small, large = (replace(call, needs=call.needs._replace(deny=some)) for some in (globs[:FEW_RULES], globs))
    return Scaling(small.start, large.start)


RULES = Scaling(open_under(FEW_RULES), open_under(MANY_RULES))
