"""The results as a Markdown table and as JSON."""

import json
from collections.abc import Sequence
from datetime import datetime, timezone

from machine import Machine
from rounds import BASELINES, Effort, Row
from stage import Failure


def cells(row: Row, baselines: Sequence[str]) -> list[str]:
    figure = row.outcome
    if isinstance(figure, Failure):
        return [row.workload, row.contender, "failed", "", *["", ""] * len(baselines)]
    spread = "" if figure.spread is None else f"{figure.spread:.1%}"
    line = [row.workload, row.contender, f"{figure.ns:,.0f}", spread]
    for name in baselines:
        versus = figure.against.get(name) if name != row.contender else None
        line += [f"{versus.ratio:.2f}", f"{versus.added_ns:+,.0f}"] if versus else ["", ""]
    return line


def table(lines: Sequence[Sequence[str]], text_columns: int) -> list[str]:
    """The first line is the header. Columns after the first `text_columns` are set to the right."""
    columns = []
    for index, column in enumerate(zip(*lines)):
        width = max(3, *map(len, column))
        if index < text_columns:
            header, *body = (cell.ljust(width) for cell in column)
            columns.append([header, "-" * width, *body])
        else:
            header, *body = (cell.rjust(width) for cell in column)
            columns.append([header, ":".rjust(width, "-"), *body])
    return [f"| {' | '.join(line)} |" for line in zip(*columns)]


def markdown(rows: Sequence[Row], machine: Machine, keys: bool) -> str:
    baselines = [name for name in BASELINES if any(row.contender == name for row in rows)]
    header = ["workload", "contender", "ns", "spread"]
    for name in baselines:
        header += [f"x {name}", "added ns"]
    lines = [
        f"{machine.cpu}, {machine.cores} cores, {'virtual machine' if machine.virtual else 'bare metal'}, "
        f"Linux {machine.kernel}, load {machine.load:.1f} at the start.",
        f"Protection keys: {'on, except in lzbox-no-mpk' if keys else 'off; lzbox ran only with --no-mpk'}.",
        "",
        *table([header, *(cells(row, baselines) for row in rows)], text_columns=2),
    ]
    for row in rows:
        if isinstance(row.outcome, Failure):
            lines += ["", f"{row.contender} failed in {row.workload}: {row.outcome}"]
    return "\n".join(lines)


def record(row: Row) -> dict[str, object]:
    names = {"workload": row.workload, "contender": row.contender}
    if isinstance(row.outcome, Failure):
        return {**names, "error": str(row.outcome)}
    against = {name: versus._asdict() for name, versus in row.outcome.against.items()}
    return {**names, **row.outcome._asdict(), "against": against}


def as_json(rows: Sequence[Row], machine: Machine, keys: bool, effort: Effort) -> str:
    document = {
        "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "machine": machine._asdict(),
        "keys": keys,
        "effort": effort._asdict(),
        "results": [record(row) for row in rows],
    }
    return json.dumps(document, indent=1) + "\n"
