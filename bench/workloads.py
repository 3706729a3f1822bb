"""What is measured, in the order of the report."""

from pathlib import Path
from typing import NamedTuple

import redis_workload
from call_workload import Call, StartUp
from contenders import Group, Needs
from lighttpd_workload import Lighttpd
from memory_workload import Memory
from nginx_workload import Nginx
from plan import Workload
from runtime_workload import Cold, Warm
from scaling_workload import RULES, tenfold, two_threads, under_deny_globs
from stage import user_folder
from tool_workload import Tool, project, repository, tree

TRUE = Path("/usr/bin/true")
OPEN = Call(["open", str(TRUE)], Needs(read=[TRUE]))
MMAP = Call(["mmap"])
# On Debian, /lib is a link to usr/lib.
LINKED = Path("/lib/x86_64-linux-gnu/libc.so.6")
SHELL_LOOP = "for n in 1 2 3 4 5 6 7 8 9 10; do /usr/bin/true; cat /dev/null; basename /a/$n >/dev/null; done"

# Its counters would be a file in /tmp, which no rule here allows.
NO_COUNTERS = "-XX:-UsePerfData"


# Seconds of --all, for the workloads that need another share than the rest of their group.
SHARES = {"nginx-64k": 18, "make": 20, "open-rules": 10, "node-start": 3, "java-start": 3, "node-warm": 12}


class Entry(NamedTuple):
    workload: Workload
    group: Group
    seconds: float  # its share of --all. The shares add up to six minutes.


def group(kind: Group, seconds: float, workloads: dict[str, Workload]) -> dict[str, Entry]:
    return {name: Entry(workload, kind, SHARES.get(name, seconds)) for name, workload in workloads.items()}


CALLS: dict[str, Workload] = {
    "getpid": Call(["getpid"]),
    "read": Call(["read"]),
    "write": Call(["write"]),
    "mmap": MMAP,
    "open": OPEN,
    "open-link": Call(["open", str(LINKED)]),
    "open-relative": Call(["open-relative", str(TRUE.parent), TRUE.name], Needs(read=[TRUE.parent])),
    "open-cwd": Call(["open-cwd", str(TRUE.parent), TRUE.name], Needs(read=[TRUE.parent])),
    "close": Call(["close", str(TRUE)], Needs(read=[TRUE])),
    "signal": Call(["signal"]),
    "fork": Call(["fork"]),
    "fork-exec": Call(["spawn", str(TRUE)], Needs(execute=[TRUE])),
    "start-up": StartUp([str(TRUE)]),
}
SERVERS: dict[str, Workload] = {
    "nginx-0k": Nginx(0),
    "nginx-4k": Nginx(4 * 1024),
    "nginx-64k": Nginx(64 * 1024),
    "nginx-2-workers": Nginx(4 * 1024, workers=2),
    "lighttpd": Lighttpd(4 * 1024),
    "redis-get": redis_workload.GET,
    "redis-lpush": redis_workload.LPUSH,
    "redis-lpop": redis_workload.LPOP,
}
TOOLS: dict[str, Workload] = {
    # -size makes it ask about every file, and nothing matches, so nothing is printed.
    "find": Tool("find", ["{}/tree", "-type", "f", "-size", "+1M"], tree),
    # tar reads no file if the archive is /dev/null.
    "tar": Tool("tar", ["-c", "-f", "{}/archive.tar", "-C", "{}", "tree"], tree),
    "cp": Tool("cp", ["-a", "{}/tree", "{}/copy"], tree, reset="rm -rf {}/copy"),
    "rm": Tool("rm", ["-rf", "{}/copy"], tree, reset="cd {}; test -e copy || cp -a tree copy"),
    "git-status": Tool("git", ["-C", "{}", "status", "--short"], repository, read=[Path("/etc")]),
    "shell-loop": Tool("sh", ["-ec", SHELL_LOOP], user_folder),
    "make": Tool("make", ["--always-make", "--silent", "-C", "{}"], project, slow=True),
}
MEMORY: dict[str, Workload] = {f"memory-{of}": Memory(of) for of in ("alone", "process", "thread")}
SCALING: dict[str, Workload] = {
    "open-threads": tenfold(OPEN, "-t", 10),
    "open-mappings": tenfold(OPEN, "-m", 1000),
    "open-descriptors": tenfold(OPEN, "-d", 100),
    "open-parallel": two_threads(OPEN),
    "open-rules": RULES,
    "open-deny-globs": under_deny_globs(OPEN),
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
    **group(Group.CALLS, 7, CALLS),
    **group(Group.SERVERS, 11, SERVERS),
    **group(Group.TOOLS, 6, TOOLS),
    **group(Group.TRACING, 5, {"dd": DD}),
    **group(Group.MEMORY, 1, MEMORY),
    **group(Group.SCALING, 3.5, SCALING),
    **group(Group.RUNTIMES, 21, RUNTIMES),
}
DEFAULT_WORKLOADS = [*CALLS, *SERVERS]
