"""The ratios to the kernel-only sandbox as an SVG: a row for each workload, a column for each contender."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from contenders import CONTENDERS, KERNEL_ONLY, NO_MPK_SUFFIX
from estimates import Figure
from rounds import Row

WORKLOADS = {
    "getpid": "getpid",
    "open": "open + close",
    "mmap": "mmap + munmap",
    "signal": "signal",
    "fork-exec": "fork + exec",
    "start-up": "start-up",
    "nginx-4k": "nginx, 4 KiB",
    "redis-get": "redis GET",
    "find": "find",
    "tar": "tar",
    "make": "make",
    "node-warm": "node, warm",
    "java-warm": "java, warm",
}
COLUMNS = ("lzbox", "lzbox-seccomp", "bubblewrap", "firejail", "sandlock")

MARGIN, LABELS, COLUMN, ROW, TOP = 20, 120, 208, 24, 92
NARROWEST, CAPTION_LETTERS = 680, 105
VALUE = 44  # room for the number before its bar
UNIT, LONGEST = 46, 2.5  # the length of a ratio of 1, and the ratio at which a bar is cut

# The chart paints its own ground, because a page's theme need not be the one that the browser reports.
STYLE = """
text { font: 13px sans-serif; fill: #1f2328 }
.head { font-weight: bold } .title { font-size: 16px; font-weight: bold } .note { font-size: 11px; fill: #59636e }
.ground { fill: #fff; stroke: #c8d0d8 } .ours { fill: #2f7fd8 } .theirs { fill: #8b949e } .one { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .note { fill: #a5afba } .ground { fill: #14181e; stroke: #3d444d } .one { stroke: #e6edf3 }
}
"""


def text(x: float, y: float, words: str, kind: str = "", anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, ratio: float, kind: str) -> str:
    """A bar that is cut ends in a point."""
    point = "l7 7l-7 7" if ratio > LONGEST else "v14"
    return f'<path class="{kind}" d="M{x} {y + 5}h{min(ratio, LONGEST) * UNIT:.1f}{point}H{x}z"/>'


def column(x: int, contender: str, workloads: Sequence[str], ratios: Mapping[str, float]) -> Iterator[str]:
    left = x + VALUE
    yield text(left, TOP - 8, contender, "head")
    for index, workload in enumerate(workloads):
        y, ratio = TOP + index * ROW, ratios.get(workload)
        if ratio is None:
            yield text(left - 6, y + 17, "–", "note", "end")
            continue
        yield text(left - 6, y + 17, f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}", anchor="end")
        yield bar(left, y, ratio, "ours" if contender.startswith("lzbox") else "theirs")
    yield f'<path class="one" stroke-dasharray="3 2" d="M{left + UNIT} {TOP}v{len(workloads) * ROW}"/>'


def svg(rows: Sequence[Row], keys: bool, caption: Sequence[str]) -> str | None:
    """None if no ratio of a main workload was measured."""
    shown = [name + NO_MPK_SUFFIX * (CONTENDERS[name].needs_keys and not keys) for name in COLUMNS]
    ratios: dict[str, dict[str, float]] = {name: {} for name in shown}
    for row in rows:
        is_peer = row.contender.removesuffix(NO_MPK_SUFFIX) not in CONTENDERS
        wanted = row.workload in WORKLOADS and (row.contender in shown or is_peer)
        if wanted and isinstance(row.outcome, Figure) and KERNEL_ONLY in row.outcome.against:
            ratios.setdefault(row.contender, {})[row.workload] = row.outcome.against[KERNEL_ONLY].ratio
    ratios = {name: values for name, values in ratios.items() if values}
    workloads = [name for name in WORKLOADS if any(name in values for values in ratios.values())]
    if not workloads:
        return None

    title = "Cost relative to a kernel-only sandbox (seccomp and Landlock)"
    caption = [line for sentence in caption for line in textwrap.wrap(sentence, CAPTION_LETTERS)]
    bottom = TOP + len(workloads) * ROW
    width = max(NARROWEST, 2 * MARGIN + LABELS + len(ratios) * COLUMN)
    height = bottom + 16 * len(caption) + MARGIN + 4
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        f"<title>{title}</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="ground" x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="6"/>',
        text(MARGIN, 32, title, "title"),
        text(
            MARGIN, 52, f"Shorter is better. The dashed line is 1. Pointed bars are cut at {LONGEST}.", "note"
        ),
        *(text(MARGIN, TOP + index * ROW + 17, WORKLOADS[name]) for index, name in enumerate(workloads)),
        *(text(MARGIN, bottom + 24 + 16 * index, line, "note") for index, line in enumerate(caption)),
    ]
    for index, (contender, values) in enumerate(ratios.items()):
        parts += column(MARGIN + LABELS + index * COLUMN, contender, workloads, values)
    return "\n".join([*parts, "</svg>\n"])
