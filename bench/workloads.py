"""What is measured, in the order of the report."""

from pathlib import Path
from typing import NamedTuple

import redis_workload
from call_workload import Call, StartUp
from contenders import Group, Needs
from memory_workload import Memory
from nginx_workload import Nginx
from plan import Workload
from runtime_workload import Cold, Warm
from scaling_workload import RULES, tenfold, two_threads
from stage import user_folder
from tool_workload import Tool, project, tree

TRUE = Path("/usr/bin/true")
OPEN = Call(["open", str(TRUE)], Needs(read=[TRUE]))
MMAP = Call(["mmap"])

# Its counters would be a file in /tmp, which no rule here allows.
NO_COUNTERS = "-XX:-UsePerfData"


# Seconds of --all, for the workloads that need another share than the rest of their group.
SHARES = {"nginx-64k": 22, "make": 24, "open-rules": 10, "node-start": 3, "java-start": 3, "node-warm": 12}


class Entry(NamedTuple):
    workload: Workload
    group: Group
    seconds: float  # its share of --all. The shares add up to five and a half minutes.


def group(kind: Group, seconds: float, workloads: dict[str, Workload]) -> dict[str, Entry]:
    return {name: Entry(workload, kind, SHARES.get(name, seconds)) for name, workload in workloads.items()}


CALLS: dict[str, Workload] = {
    "getpid": Call(["getpid"]),
    "read": Call(["read"]),
    "write": Call(["write"]),
    "mmap": MMAP,
    "open": OPEN,
    "close": Call(["close", str(TRUE)], Needs(read=[TRUE])),
    "signal": Call(["signal"]),
    "fork-exec": Call(["spawn", str(TRUE)], Needs(execute=[TRUE])),
    "start-up": StartUp([str(TRUE)]),
}
SERVERS: dict[str, Workload] = {
    "nginx-0k": Nginx(0),
    "nginx-4k": Nginx(4 * 1024),
    "nginx-64k": Nginx(64 * 1024),
    "redis-get": redis_workload.GET,
    "redis-lpush": redis_workload.LPUSH,
    "redis-lpop": redis_workload.LPOP,
}
TOOLS: dict[str, Workload] = {
    # -size makes it ask about every file, and nothing matches, so nothing is printed.
    "find": Tool("find", ["{}/tree", "-type", "f", "-size", "+1M"], tree),
    # tar reads no file if the archive is /dev/null.
    "tar": Tool("tar", ["-c", "-f", "{}/archive.tar", "-C", "{}", "tree"], tree),
    "make": Tool("make", ["--always-make", "--silent", "-C", "{}"], project, slow=True),
}
MEMORY: dict[str, Workload] = {f"memory-{of}": Memory(of) for of in ("alone", "process", "thread")}
SCALING: dict[str, Workload] = {
    "open-threads": tenfold(OPEN, "-t", 10),
    "open-mappings": tenfold(OPEN, "-m", 1000),
    "open-descriptors": tenfold(OPEN, "-d", 100),
    "open-parallel": two_threads(OPEN),
    "open-rules": RULES,
    "mmap-threads": tenfold(MMAP, "-t", 10),
    "mmap-mappings": tenfold(MMAP, "-m", 1000),
    "mmap-descriptors": tenfold(MMAP, "-d", 100),
    "mmap-parallel": two_threads(MMAP),
}
RUNTIMES: dict[str, Workload] = {
    "node-warm": Warm("node", ["{}/warm.js"]),
    "node-start": Cold("node", ["{}/hello.js"]),
    "java-warm": Warm("java", [NO_COUNTERS, "-cp", "{}", "Warm"]),
    "java-start": Cold("java", [NO_COUNTERS, "-cp", "{}", "Hello"]),
    "javac-cold": Cold("javac", [f"-J{NO_COUNTERS}", "-cp", "{}", "{}/Warm.java"]),
}
# Its records fill the ring seven times, so the time to decode and write them is counted.
DD = Tool("dd", "if=/dev/zero of=/dev/null bs=1 count=20000 status=none".split(), user_folder, slow=True)

WORKLOADS = {
    **group(Group.CALLS, 10, CALLS),
    **group(Group.SERVERS, 14, SERVERS),
    **group(Group.TOOLS, 9, TOOLS),
    **group(Group.TRACING, 5, {"dd": DD}),
    **group(Group.MEMORY, 1, MEMORY),
    **group(Group.SCALING, 3.5, SCALING),
    **group(Group.RUNTIMES, 21, RUNTIMES),
}
DEFAULT_WORKLOADS = [*CALLS, *SERVERS]
