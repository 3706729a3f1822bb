"""The results as Markdown tables and as JSON."""

import json
from collections.abc import Sequence
from datetime import datetime, timezone

from estimates import Figure
from machine import Machine
from plan import Effort, Table
from rounds import Row
from stage import Failure


def cells(row: Row, baselines: Sequence[str]) -> list[str]:
    figure = row.outcome
    if isinstance(figure, Failure):
        return [row.workload, row.contender, "failed", "", *["", ""] * len(baselines)]
    spread = "" if figure.spread is None else f"{figure.spread:.1%}"
    line = [row.workload, row.contender, f"{figure.value:,.0f}", spread]
    for name in baselines:
        versus = figure.against.get(name) if name != row.contender else None
        line += [f"{versus.ratio:.2f}", f"{versus.added:+,.0f}"] if versus else ["", ""]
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


def section(kind: Table, rows: Sequence[Row]) -> list[str]:
    measured = {name for row in rows if isinstance(row.outcome, Figure) for name in row.outcome.against}
    baselines = [name for name in kind.baselines if name in measured]
    header = ["workload", "contender", kind.unit, "spread"]
    for name in baselines:
        header += [f"x {name}", f"added {kind.unit}"]
    return ["", f"**{kind.title}**", "", *table([header, *(cells(row, baselines) for row in rows)], 2)]


def conditions(machine: Machine, keys: bool) -> list[str]:
    return [
        f"{machine.cpu}, {machine.cores} cores, {'virtual machine' if machine.virtual else 'bare metal'}, "
        f"Linux {machine.kernel}, load {machine.load:.1f} at the start.",
        f"Protection keys: {'on, except in lzbox-no-mpk' if keys else 'off; lzbox ran only with --no-mpk'}.",
    ]


def sections(rows: Sequence[Row]) -> list[str]:
    kinds = dict.fromkeys(row.table for row in rows)
    return [line for kind in kinds for line in section(kind, [row for row in rows if row.table == kind])]


def markdown(tables: Sequence[str], rows: Sequence[Row], machine: Machine, keys: bool, notes: Sequence[str]) -> str:
    lines = [*conditions(machine, keys), *tables]
    if notes:
        lines += ["", *(f"- {note}" for note in notes)]
    for row in rows:
        if isinstance(row.outcome, Failure):
            lines += ["", f"{row.contender} failed in {row.workload}: {row.outcome}"]
    return "\n".join(lines)


def record(row: Row) -> dict[str, object]:
    names = {"workload": row.workload, "contender": row.contender}
    if isinstance(row.outcome, Failure):
        return {**names, "error": str(row.outcome)}
    against = {name: versus._asdict() for name, versus in row.outcome.against.items()}
    return {**names, "unit": row.table.unit, **row.outcome._asdict(), "against": against}


def as_json(rows: Sequence[Row], machine: Machine, keys: bool, effort: Effort, notes: Sequence[str]) -> str:
    document = {
        "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "machine": machine._asdict(),
        "keys": keys,
        "effort": effort._asdict(),
        "notes": notes,
        "results": [record(row) for row in rows],
    }
    return json.dumps(document, indent=1) + "\n"
