"""The limits that lzbox's speed is held to, and one table of the figures beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import report
from contenders import BUBBLEWRAP, KERNEL_ONLY, NO_MPK_SUFFIX
from estimates import SMALL, Comparison, Figure
from rounds import Row


class Target(NamedTuple):
    workload: str
    ratio: float  # at most
    contender: str = "lzbox"
    baseline: str = KERNEL_ONLY
    added_ns: int | None = None  # if set, adding no more than this also meets the target

    def limit(self) -> str:
        return f"{self.ratio:.2f}" + ("" if self.added_ns is None else f" or {self.added_ns:+} ns")

    def show(self, versus: Comparison) -> str:
        return f"{versus.ratio:.2f}" + ("" if self.added_ns is None else f", {versus.added:+.0f} ns")

    def is_met_by(self, versus: Comparison) -> bool:
        """Judges the figures as they are printed."""
        adds_little = self.added_ns is not None and round(versus.added) <= self.added_ns
        return adds_little or round(versus.ratio, 2) <= self.ratio


TARGETS = {
    "nginx": Target("nginx-4k", 1.05),
    "nginx-no-landlock": Target("nginx-4k", 1.00, "lzbox-no-landlock"),
    "open": Target("open", 1.30),
    "open-link": Target("open-link", 1.40),
    "open-relative": Target("open-relative", 1.60),
    "open-cwd": Target("open-cwd", 1.60),
    "signal": Target("signal", 1.7),
    "fork": Target("fork", 1.35),
    "fork-exec": Target("fork-exec", 1.55),
    **{tool: Target(tool, 1.25) for tool in ("find", "tar", "cp", "rm", "git-status")},
    "make": Target("make", 1.10),
    "shell-loop": Target("shell-loop", 1.6),
    "start-up": Target("start-up", 1.0, baseline=BUBBLEWRAP),
    "free-call": Target("getpid", 1.03, added_ns=4),
    "gated-call": Target("getpid", 1.15, "lzbox-intercept-all", added_ns=70),
    "mmap": Target("mmap", 1.12),
    "open-deny-globs": Target("open-deny-globs", 1.2, baseline=SMALL),
}


def entrants(names: Sequence[str]) -> dict[str, list[str]]:
    """For each workload that these targets need, its contenders and baselines."""
    needed: dict[str, list[str]] = {}
    for target in (TARGETS[name] for name in names):
        wanted = [target.contender] if target.baseline == SMALL else [target.baseline, target.contender]
        needed.setdefault(target.workload, []).extend(wanted)
    return needed


def figure_of(rows: Sequence[Row], target: Target, contender: str) -> Figure | None:
    """None if the contender or the baseline failed, or was left out."""
    for row in rows:
        is_wanted = row.workload == target.workload and row.contender in (contender, contender + NO_MPK_SUFFIX)
        if is_wanted and isinstance(row.outcome, Figure) and target.baseline in row.outcome.against:
            return row.outcome
    return None


def cells(name: str, rows: Sequence[Row], others: Sequence[str]) -> list[str]:
    target = TARGETS[name]
    line = [name, "10 globs" if target.baseline == SMALL else target.baseline]
    if figure := figure_of(rows, target, target.contender):
        versus = figure.against[target.baseline]
        spread = "" if figure.spread is None else f"{figure.spread:.0%}"
        met = "yes" if target.is_met_by(versus) else "NO"
        line += [f"{figure.value:,.0f}", spread, target.show(versus), target.limit(), met]
    else:
        line += ["", "", "not measured", target.limit(), ""]
    for other in (figure_of(rows, target, contender) for contender in others):
        line.append(target.show(other.against[target.baseline]) if other else "")
    return line


def section(names: Sequence[str], rows: Sequence[Row], others: Sequence[str]) -> list[str]:
    """Each of the contenders in `others` gets a column of its own ratios."""
    header = ["target", "against", "ns", "spread", "ratio", "at most", "met", *others]
    return ["", *report.table([header, *(cells(name, rows, others) for name in names)], 2)]
