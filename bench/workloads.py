"""What is measured, in the order of the report."""

from pathlib import Path

from call_workload import Call, StartUp
from contenders import Needs
from nginx_workload import Nginx
from rounds import Workload
from runtime_workload import Cold, Warm

TRUE = Path("/usr/bin/true")

# Its counters would be a file in /tmp, which no rule here allows.
NO_COUNTERS = "-XX:-UsePerfData"

DEFAULT_WORKLOADS: dict[str, Workload] = {
    "getpid": Call(["getpid"]),
    "read": Call(["read"]),
    "write": Call(["write"]),
    "mmap": Call(["mmap"]),
    "open": Call(["open", str(TRUE)], Needs(read=[TRUE])),
    "signal": Call(["signal"]),
    "fork-exec": Call(["spawn", str(TRUE)], Needs(execute=[TRUE])),
    "start-up": StartUp([str(TRUE)]),
    "nginx-0k": Nginx(0),
    "nginx-4k": Nginx(4 * 1024),
    "nginx-64k": Nginx(64 * 1024),
}

# The rest take minutes, and run only when they are named.
WORKLOADS: dict[str, Workload] = {
    **DEFAULT_WORKLOADS,
    "node-warm": Warm("node", ["{}/warm.js"]),
    "node-start": Cold("node", ["{}/hello.js"]),
    "java-warm": Warm("java", [NO_COUNTERS, "-cp", "{}", "Warm"]),
    "java-start": Cold("java", [NO_COUNTERS, "-cp", "{}", "Hello"]),
    "javac-cold": Cold("javac", [f"-J{NO_COUNTERS}", "-cp", "{}", "{}/Warm.java"]),
}
