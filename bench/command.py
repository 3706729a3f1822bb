"""The command line of bench/run, and the order of its steps."""

import argparse
import math
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import chart
import lineup
import machine
import report
import sandbox
import targets
from contenders import CONTENDERS, KERNEL_ONLY, NO_MPK_SUFFIX, Contender, has_keys, peer
from plan import FULL, LEADER, QUICK, TIME, Effort
from rounds import Row, each_round, measure
from stage import Failure, Stage
from workloads import DEFAULT_WORKLOADS, WORKLOADS


def add_selection(add: Callable[..., object], option: str, known: Iterable[str], **more: object) -> None:
    choices = list(known)

    def names(text: str) -> list[str]:
        for name in text.split(","):
            if name not in choices:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return list(dict.fromkeys(text.split(",")))

    add(option, type=names, metavar="A,B", help=f"any of {', '.join(choices)}", **more)


def peer_option(text: str) -> tuple[str, Contender]:
    name, _, prefix = text.partition("=")
    if not name or name.removesuffix(NO_MPK_SUFFIX) in CONTENDERS or not prefix.strip():
        raise argparse.ArgumentTypeError("expected NAME=PREFIX, with a name that no contender has")
    return name, peer(shlex.split(prefix))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measure lzbox beside a native run and other sandboxes.")
    add = parser.add_argument
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--all", action="store_true", help="every workload, in about six minutes")
    add_selection(which.add_argument, "--workloads", WORKLOADS)
    add_selection(which.add_argument, "--targets", targets.TARGETS, nargs="?", const=list(targets.TARGETS))
    add_selection(add, "--contenders", CONTENDERS)
    add(
        "--peer",
        type=peer_option,
        action="append",
        default=[],
        metavar="NAME=PREFIX",
        help="also run each workload after the words of PREFIX; repeatable",
    )
    add("--quick", action="store_true", help="few rounds and one server of each kind")
    add("--rounds", type=positive, metavar="N", help="rounds for each workload")
    add("--no-mpk", action="store_true", help="measure as on a machine without protection keys")
    cpus = sorted(os.sched_getaffinity(0))
    add("--cpu", type=int, choices=cpus, default=cpus[-1], metavar="N", help="default: the last")
    add(
        "--build",
        type=Path,
        default=os.environ.get("LZBOX_BUILD", sandbox.SOURCE / "build"),
        metavar="FOLDER",
        help="default: $LZBOX_BUILD, or build",
    )
    add("--lzbox", type=Path, metavar="FILE", help="default: lzbox in the build folder")
    add("--json", type=Path, metavar="FILE", help="default: bench.json in the build folder")
    add(
        "--chart",
        type=Path,
        metavar="FILE",
        help="an SVG; with --all the default is bench.svg in the build folder",
    )
    return parser.parse_args()


def choose_effort(options: argparse.Namespace) -> Effort:
    effort = QUICK if options.quick else FULL
    if rounds := options.rounds:
        return effort._replace(call_rounds=rounds, server_rounds=rounds, program_rounds=rounds)
    return effort


def others(options: argparse.Namespace) -> list[str]:
    """The contenders that the command line names."""
    return [*(options.contenders or []), *dict(options.peer)]


def measure_all(
    options: argparse.Namespace, contenders: Mapping[str, Contender], stage: Stage, notes: list[str]
) -> list[Row]:
    rows = []
    needed = targets.entrants(options.targets or [])
    for name in WORKLOADS if options.all else needed or options.workloads or DEFAULT_WORKLOADS:
        workload, group, share = WORKLOADS[name]
        plan = workload.plan(choose_effort(options))
        if plan.cpus > 1 + len(stage.other_cpus):
            notes.append(f"{name} is left out: it needs {plan.cpus} CPUs.")
            continue
        seconds = share if options.all and not options.rounds else math.inf
        entrants = {who: contender for who, contender in contenders.items() if group in contender.groups}
        if needed:
            wanted = {*needed[name], *others(options)}
            entrants = {who: it for who, it in entrants.items() if {who, who.removesuffix(NO_MPK_SUFFIX)} & wanted}
        if "lzbox-follower" in entrants and plan.table == TIME:
            plan = plan._replace(table=LEADER)
        rows += measure(name, plan, entrants, stage, each_round(name, plan.rounds, seconds, notes))
    return rows


def write_chart(path: Path, rows: Sequence[Row], hardware: machine.Machine, keys: bool) -> bool:
    picture = chart.svg(rows, keys, report.conditions(hardware, keys))
    if picture:
        path.write_text(picture, encoding="utf-8")
        print(f"wrote {path}", file=sys.stderr)
    return bool(picture)


def run(options: argparse.Namespace) -> int:
    if options.chart and not options.chart.parent.is_dir():
        raise Failure(f"{options.chart.parent} is not a folder")
    other_cpus = sorted(os.sched_getaffinity(0) - {options.cpu})
    stage = Stage(options.build, options.lzbox or options.build / "lzbox", other_cpus)
    keys = not options.no_mpk and has_keys(stage)
    named = options.contenders or []
    if options.targets:
        named = [*(who for each in targets.entrants(options.targets).values() for who in each), *named]
    if named and options.chart:
        named = [KERNEL_ONLY, *named]
    notes: list[str] = []
    contenders = lineup.choose(named, keys, stage, notes) | dict(options.peer)
    hardware = machine.describe()

    # Opened first, so that a bad path costs no measurement.
    json_path = options.json or options.build / "bench.json"
    with json_path.open("w") as output:
        machine.settle_on(options.cpu)
        machine.clear_environment()
        rows = measure_all(options, contenders, stage, notes)
        tables = targets.section(options.targets, rows, others(options)) if options.targets else report.sections(rows)
        if options.all:
            tables += targets.section(list(targets.TARGETS), rows, [])
        print(report.markdown(tables, rows, hardware, keys, notes))
        output.write(report.as_json(rows, hardware, keys, choose_effort(options), notes))
    print(f"wrote {json_path}", file=sys.stderr)
    if options.chart and not write_chart(options.chart, rows, hardware, keys):
        raise Failure(f"no chart: it needs lzbox, a peer or the like in one of {', '.join(chart.WORKLOADS)}")
    if not options.chart and options.all:
        write_chart(options.build / "bench.svg", rows, hardware, keys)
    return 1 if any(isinstance(row.outcome, Failure) for row in rows) else 0


def main() -> int:
    options = parse_options()
    # The servers have sessions of their own, so only an orderly exit stops them.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return run(options)
    except (Failure, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
