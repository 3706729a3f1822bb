"""What is measured, in the order of the report."""

from pathlib import Path

from call_workload import Call, StartUp
from contenders import Needs
from nginx_workload import Nginx
from rounds import Workload

TRUE = Path("/usr/bin/true")

WORKLOADS: dict[str, Workload] = {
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
