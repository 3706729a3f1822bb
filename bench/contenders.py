"""What a workload runs under. A contender is the words that go before the workload's command."""

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from enum import Flag, auto
from pathlib import Path
from typing import NamedTuple

import sandbox
from nginx_site import HOST
from stage import Stage, user_folder


def option_words(rules: Mapping[str, Sequence[object]]) -> list[str]:
    return [word for option, values in rules.items() for value in values for word in (option, str(value))]


class Needs(NamedTuple):
    """What a workload uses beyond the system's own files."""

    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    execute: Sequence[Path] = ()
    ports: Sequence[int] = ()
    profile: str = "base"
    deny: Sequence[str] = ()  # patterns; only lzbox has such rules

    def options(self, port_format: str) -> list[str]:
        rules = {
            "--read": self.read,
            "--write": self.write,
            "--exec": self.execute,
            "--bind": [port_format.format(port) for port in self.ports],
        }
        return option_words(rules)


class Group(Flag):
    CALLS = auto()
    SERVERS = auto()
    TOOLS = auto()
    MEMORY = auto()
    SCALING = auto()
    RUNTIMES = auto()
    TRACING = auto()


EVERY_GROUP = ~Group(0)
PROGRAMS = Group.CALLS | Group.SERVERS | Group.TOOLS


class Contender(NamedTuple):
    prefix: Callable[[Stage, Needs], list[str]]
    needs_keys: bool = False
    groups: Group = EVERY_GROUP  # where it runs unless it is asked for by name; all in all would take too long
    install: str | None = None  # how to get another project's program, which a machine may lack


def peer(words: Sequence[str]) -> Contender:
    return Contender(lambda stage, needs: list(words))


def kernel_only(stage: Stage, needs: Needs) -> list[str]:
    system = "--exec /usr --read /etc --read /proc --read /sys --write /dev/null --read /dev/zero".split()
    return [stage.kernel_only, *system, "--exec", str(stage.folder), *needs.options("{}"), "--"]


def bubblewrap(stage: Stage, needs: Needs) -> list[str]:
    """No network namespace: the client must reach the server on the machine's own loopback."""
    system = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent".split()
    writable = [word for path in needs.write for word in ("--bind", str(path), str(path))]
    return ["bwrap", *system, *writable, "--"]


def firejail(stage: Stage, needs: Needs) -> list[str]:
    """Without a profile and without --net it leaves the network as it is."""
    return "firejail --quiet --noprofile --seccomp --caps.drop=all --nonewprivs --".split()


def sandlock(stage: Stage, needs: Needs) -> list[str]:
    """The rules of kernel-only. What it may read, it may execute."""
    readable = ["/usr", "/etc", "/proc", "/sys", "/dev/zero", stage.folder, *needs.read, *needs.execute]
    rules = {"-r": readable, "-w": ["/dev/null", *needs.write], "--net-allow-bind": needs.ports}
    return [stage.sandlock, "run", *option_words(rules), "--"]


def strace(stage: Stage, needs: Needs) -> list[str]:
    return "strace -f -qq -o /dev/null --".split()


def lzbox(*options: str, groups: Group = EVERY_GROUP) -> Contender:
    def prefix(stage: Stage, needs: Needs) -> list[str]:
        rules = [*needs.options(f"tcp:{HOST}:{{}}"), *option_words({"--deny": needs.deny})]
        return [stage.lzbox, *options, "--profile", needs.profile, *rules, "--"]

    return Contender(prefix, needs_keys=True, groups=groups)


def lzbox_without_landlock(stage: Stage, needs: Needs) -> list[str]:
    profile = sandbox.write_profile(user_folder(), json.dumps({"include": needs.profile, "landlock": False}))
    return lzbox().prefix(stage, needs._replace(profile=str(profile)))


def without_keys(contender: Contender) -> Contender:
    def prefix(stage: Stage, needs: Needs) -> list[str]:
        command, *options = contender.prefix(stage, needs)
        return [command, "--no-mpk", *options]

    return contender._replace(prefix=prefix, needs_keys=False)


def lzbox_with(options: Callable[[Stage], list[str]], groups: Group) -> Contender:
    return Contender(lambda stage, needs: lzbox(*options(stage)).prefix(stage, needs), True, groups)


def lzbox_followed(stage: Stage, needs: Needs) -> list[str]:
    """The workload follows itself. Only a shell can put its command, which comes later, into an option."""
    options = shlex.join(lzbox().prefix(stage, needs)[:-1])
    return ["bash", "-c", f'exec {options} --follower "${{*@Q}}" -- "$@"', "bash"]


def strace_to_file(stage: Stage, needs: Needs) -> list[str]:
    return ["strace", "-f", "-o", str(user_folder() / "trace"), "--"]


BY_NAME = Group(0)
HOOKED = "calls=getpid+read+write"

NATIVE = "native"
KERNEL_ONLY = "kernel-only"
BUBBLEWRAP = "bubblewrap"
NO_MPK_SUFFIX = "-no-mpk"

CONTENDERS = {
    NATIVE: peer([]),
    KERNEL_ONLY: Contender(kernel_only),
    BUBBLEWRAP: Contender(bubblewrap, groups=PROGRAMS, install="apt-get install bubblewrap"),
    "firejail": Contender(firejail, groups=PROGRAMS, install="apt-get install firejail"),
    "sandlock": Contender(sandlock, groups=PROGRAMS, install="cargo install sandlock-cli"),
    # Whole programs take many times as long under it, and a server's CPU time leaves out the tracer's.
    "strace": Contender(strace, groups=Group.CALLS, install="apt-get install strace"),
    "lzbox": lzbox(),
    "lzbox-no-landlock": Contender(lzbox_without_landlock, needs_keys=True, groups=PROGRAMS),
    "lzbox-intercept-all": lzbox("--intercept", "all", groups=PROGRAMS),
    "lzbox-seccomp": lzbox("--backend", "seccomp", groups=~Group.RUNTIMES),
    "lzbox-seccomp-intercept-all": lzbox("--backend", "seccomp", "--intercept", "all", groups=PROGRAMS),
    "lzbox-rewrite-off": lzbox("--rewrite", "off", groups=Group.CALLS),
    "lzbox-plugin": lzbox_with(lambda stage: ["--plugin", f"{stage.plugin},{HOOKED}"], BY_NAME),
    "lzbox-plugin-vectors": lzbox_with(lambda stage: ["--plugin", f"{stage.vector_plugin},{HOOKED}"], BY_NAME),
    "lzbox-plugin-libc": lzbox_with(lambda stage: ["--plugin", f"{stage.libc_plugin},{HOOKED}"], BY_NAME),
    "lzbox-plugin-other": lzbox_with(lambda stage: ["--plugin", f"{stage.plugin},calls=getsid"], BY_NAME),
    "lzbox-follower": Contender(lzbox_followed, needs_keys=True, groups=BY_NAME),
    "strace-file": Contender(strace_to_file, groups=Group.TRACING, install="apt-get install strace"),
    "lzbox-trace": lzbox_with(lambda stage: ["--trace-file", str(user_folder() / "trace")], Group.TRACING),
    "lzbox" + NO_MPK_SUFFIX: without_keys(lzbox(groups=Group.CALLS)),
}


def has_keys(stage: Stage) -> bool:
    """Asks --doctor, so that a broken lzbox shows as a failure and not as a machine without keys."""
    lines = sandbox.run([stage.lzbox, "--doctor"], as_user=True).stdout.splitlines()
    lacks = ("missing protection keys:", "missing signals on a key-protected stack:")
    return not any(line.startswith(lacks) for line in lines)
