"""Reads the suite's lists of tests, and our notes on each list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

LISTS = [
    *("pt2pt", "coll", "datatype", "comm", "group", "topo", "attr", "info", "init", "errhan"),
    *("threads", "rma", "io", "spawn", "session", "part", "f77", "f90", "f08"),
]
# What the suite's configure would put for @NAME@. @xdir@ is the directory x, and the rest is empty.
SUBSTITUTIONS = {
    "ALLOCMEMF": "allocmemf 1",
    "ALLOCMEMFC": "allocmemf90 1",
    "f77profile": "profile",
    "f90profile": "profile",
}


@dataclass(frozen=True)
class Case:
    """One line of a list: a program, its ranks and its arguments."""

    name: str
    rank_count: int
    arguments: tuple[str, ...]
    environment: tuple[str, ...]
    # The other KEY=VALUE words, such as timeLimit, mem and resultTest.
    options: dict[str, str] = field(compare=False)

    def __str__(self) -> str:
        return " ".join([self.name, f"-n {self.rank_count}", *self.arguments, *self.environment])

    def matches(self, pattern: str) -> bool:
        """Whether the glob `pattern` names this program or a directory above it."""
        return fnmatch(self.name, pattern) or fnmatch(self.name, f"{pattern}/*")


def substitute(match: re.Match[str]) -> str:
    name = match[1]
    return name.removesuffix("dir") if name.endswith("dir") else SUBSTITUTIONS.get(name, "")


def read_cases(suite: Path, directory: str) -> Iterator[Case]:
    """The cases of `directory` and below, without the settings that only MPICH knows."""
    for file_name in ("testlist", "testlist.in", "testlist.dtp"):
        path = suite / directory / file_name
        for line in path.read_text().splitlines() if path.exists() else []:
            words = re.sub(r"@(\w+)@", substitute, line).partition("#")[0].split()
            if not words:
                continue
            name = f"{directory}/{words[0]}"
            if (suite / name).is_dir():
                yield from read_cases(suite, name)
                continue
            pairs = [word.partition("=")[::2] for word in words[2:]]
            arguments = tuple(value for key, value in pairs if key == "arg")
            environment = tuple(v for key, v in pairs if key == "env" and not v.startswith("MPIR_"))
            yield Case(name, int(words[1]), arguments, environment, dict(pairs))


def read_notes(list_name: str) -> tuple[list[str], dict[str, str]]:
    """The patterns of a list's quick subset, and the reason for each pattern that may fail.

    LIST.txt has lines `quick: PATTERN...` and `PATTERN...: REASON`, with patterns below LIST/.
    """
    quick: list[str] = []
    reasons: dict[str, str] = {}
    path = Path(__file__).with_name(f"{list_name}.txt")
    for line in path.read_text().splitlines() if path.exists() else []:
        if not line.strip() or line.startswith("#"):
            continue
        head, tail = line.split(": ", 1)
        if head == "quick":
            quick += [f"{list_name}/{pattern}" for pattern in tail.split()]
        else:
            reasons |= {f"{list_name}/{pattern}": tail for pattern in head.split()}
    return quick, reasons
