"""Everyday tools on many small files, and loops of short programs."""

import contextlib
import functools
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import sandbox
from call_workload import Call
from contenders import Contender, Needs
from estimates import minimum
from plan import Effort, Plan, Probe
from stage import Stage, find_program, output_of, user_folder

FOLDERS = 100
FILES_IN_EACH = 20
SOURCES = 24

# With -pipe the compiler needs no file in /tmp, which no rule here allows.
MAKEFILE = """\
all: $(patsubst %.c,%.o,$(wildcard *.c))
%.o: %.c
\t{compiler} -pipe -c -o $@ $<
"""


@functools.cache
def tree() -> Path:
    root = user_folder()
    for number in range(FOLDERS):
        folder = root / f"tree/{number // 10}/{number % 10}"
        folder.mkdir(parents=True)
        for name in range(FILES_IN_EACH):
            (folder / f"{name}.txt").write_bytes(b"x" * 1024)
    sandbox.give_to_user(root)
    return root


@functools.cache
def repository() -> Path:
    """The same files, committed."""
    root = user_folder()
    output_of([str(find_program("cp")), "-a", f"{tree()}/tree", str(root)])
    # A commit of so many files could otherwise start a repack in the background.
    git = [str(find_program("git")), "-C", str(root), "-c", "gc.auto=0", "-c", "user.name=b", "-c", "user.email=b"]
    for words in ["init"], ["add", "."], ["commit", "--message", "All"]:
        output_of([*git, *words])
    return root


@functools.cache
def project() -> Path:
    root = user_folder()
    (root / "Makefile").write_text(MAKEFILE.format(compiler=find_program("gcc")))
    for number in range(SOURCES):
        source = f"#include <string.h>\nsize_t f{number}(const char *s) {{ return strlen(s) + {number}; }}\n"
        (root / f"{number}.c").write_text(source)
    sandbox.give_to_user(root)
    return root


@dataclass(frozen=True)
class Tool:
    """Started and timed inside the sandbox, whose own start has a row. {} stands for the folder."""

    name: str
    arguments: Sequence[str]
    folder: Callable[[], Path]
    slow: bool = False
    reset: str = ""  # a shell script that runs before each run, off the clock
    read: Sequence[Path] = ()

    def plan(self, effort: Effort) -> Plan:
        return Plan(effort.program_rounds if self.slow else effort.call_rounds, [self.start], minimum)

    @contextlib.contextmanager
    def start(self, contender: Contender, stage: Stage) -> Iterator[Probe]:
        folder = self.folder()
        command = [str(find_program(self.name)), *(word.format(folder) for word in self.arguments)]
        operation = ["reset-and-spawn", self.reset.format(shlex.quote(str(folder)))] if self.reset else ["spawn"]
        call = Call([*operation, *command], Needs(read=self.read, write=[folder], execute=[Path("/usr")]))
        with call.start(contender, stage) as probe:
            yield probe
