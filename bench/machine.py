"""The machine that the figures come from."""

import os
from pathlib import Path
from typing import NamedTuple


class Machine(NamedTuple):
    cpu: str
    cores: int
    virtual: bool
    kernel: str
    load: float


def describe() -> Machine:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return Machine(
        cpu=f"{cpu['model name']} (family {cpu['cpu family']}, model {cpu['model']})",
        cores=int(os.sysconf("SC_NPROCESSORS_ONLN")),
        virtual="hypervisor" in cpu["flags"].split(),
        kernel=os.uname().release,
        load=os.getloadavg()[0],
    )


def settle_on(cpu: int) -> None:
    """Children inherit both. SCHED_BATCH stops wake-ups preempting, so client and server take turns."""
    os.sched_setaffinity(0, {cpu})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def clear_environment() -> None:
    """lzbox drops most variables and the others keep them, so one that slows a program would flatter it."""
    for name in set(os.environ) - {"PATH", "HOME"}:
        del os.environ[name]
