"""The command line of bench/run, and the order of its steps."""

import argparse
import os
import shlex
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

import machine
import report
import sandbox
from contenders import CONTENDERS, NATIVE, Contender, has_keys, peer
from rounds import FULL, QUICK, measure
from stage import Failure, Stage
from workloads import DEFAULT_WORKLOADS, WORKLOADS


def add_selection(parser: argparse.ArgumentParser, option: str, known: Iterable[str]) -> None:
    choices = list(known)

    def names(text: str) -> list[str]:
        for name in text.split(","):
            if name not in choices:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return list(dict.fromkeys(text.split(",")))

    parser.add_argument(option, type=names, metavar="A,B", help=f"any of {', '.join(choices)}")


def peer_option(text: str) -> tuple[str, Contender]:
    name, _, prefix = text.partition("=")
    if not name or name in CONTENDERS or not prefix.strip():
        raise argparse.ArgumentTypeError("expected NAME=PREFIX, with a name that no contender has")
    return name, peer(shlex.split(prefix))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measure lzbox beside a native run and other sandboxes.")
    add = parser.add_argument
    add_selection(parser, "--workloads", WORKLOADS)
    add_selection(parser, "--contenders", CONTENDERS)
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
    return parser.parse_args()


def choose_contenders(options: argparse.Namespace, keys: bool) -> dict[str, Contender]:
    usable = [name for name, contender in CONTENDERS.items() if keys or not contender.needs_keys]
    for name in options.contenders or []:
        if name not in usable:
            raise Failure(f"{name} needs protection keys; choose lzbox-no-mpk")
    names = [NATIVE, *(options.contenders or usable)]
    return {name: CONTENDERS[name] for name in names} | dict(options.peer)


def run(options: argparse.Namespace) -> int:
    stage = Stage(options.build, options.lzbox or options.build / "lzbox")
    keys = not options.no_mpk and has_keys(stage)
    contenders = choose_contenders(options, keys)
    effort = QUICK if options.quick else FULL
    if options.rounds:
        effort = effort._replace(call_rounds=options.rounds, server_rounds=options.rounds)
    hardware = machine.describe()

    # Opened first, so that a bad path costs no measurement.
    with (options.json or options.build / "bench.json").open("w") as output:
        machine.settle_on(options.cpu)
        rows = []
        for name in options.workloads or DEFAULT_WORKLOADS:
            rows += measure(name, WORKLOADS[name], contenders, stage, effort)
        print(report.markdown(rows, hardware, keys))
        output.write(report.as_json(rows, hardware, keys, effort))
    print(f"wrote {output.name}", file=sys.stderr)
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
