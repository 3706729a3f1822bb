"""Which contenders take part on this machine."""

import shutil
from collections.abc import Sequence

from contenders import CONTENDERS, EVERY_GROUP, NATIVE, NO_MPK_SUFFIX, Contender, Needs, without_keys
from stage import Failure, Stage, output_of


def obstacle(contender: Contender, stage: Stage) -> str | None:
    """Why another project's sandbox cannot run here. Our own get no trial: for them that is a failure."""
    if contender.install is None:
        return None
    prefix = contender.prefix(stage, Needs())
    if shutil.which(prefix[0]) is None:
        return f"it is not installed ({contender.install})"
    try:
        output_of([*prefix, "/usr/bin/true"])
    except Failure as failure:
        return f"it cannot run true as the ordinary user: {str(failure).splitlines()[0]}"
    return None


def choose(named: Sequence[str], keys: bool, stage: Stage, notes: list[str]) -> dict[str, Contender]:
    """Without keys every lzbox runs with --no-mpk, and its name says so."""
    chosen: dict[str, Contender] = {}
    for name in dict.fromkeys([NATIVE, *(named or CONTENDERS)]):
        contender = CONTENDERS[name]._replace(groups=EVERY_GROUP) if name in named else CONTENDERS[name]
        if reason := obstacle(contender, stage):
            notes.append(f"{name} is left out: {reason}")
        elif contender.needs_keys and not keys:
            chosen[name + NO_MPK_SUFFIX] = without_keys(contender)
        else:
            chosen.setdefault(name, contender)
    return chosen
