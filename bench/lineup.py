"""Which contenders take part on this machine."""

import shutil
from collections.abc import Sequence

from contenders import CONTENDERS, EVERY_GROUP, NATIVE, NO_MPK, Contender, Needs
from stage import Failure, Stage, output_of


def obstacle(contender: Contender, stage: Stage) -> str | None:
    """Why another project's sandbox cannot run here. Our own get no trial: for them that is a failure."""
    if contender.package is None:
        return None
    prefix = contender.prefix(stage, Needs())
    if shutil.which(prefix[0]) is None:
        return f"it is not installed (Debian's package is {contender.package})"
    try:
        output_of([*prefix, "/usr/bin/true"])
    except Failure as failure:
        return f"it cannot run true as the ordinary user: {str(failure).splitlines()[0]}"
    return None


def choose(named: Sequence[str], keys: bool, stage: Stage, notes: list[str]) -> dict[str, Contender]:
    usable = [name for name, contender in CONTENDERS.items() if keys or not contender.needs_keys]
    chosen = {}
    for name in dict.fromkeys([NATIVE, *(named or usable)]):
        contender = CONTENDERS[name]
        if name not in usable:
            raise Failure(f"{name} needs protection keys; choose {NO_MPK}")
        if reason := obstacle(contender, stage):
            notes.append(f"{name} is left out: {reason}")
        elif name in named or (name == NO_MPK and not keys):
            chosen[name] = contender._replace(groups=EVERY_GROUP)
        else:
            chosen[name] = contender
    return chosen
