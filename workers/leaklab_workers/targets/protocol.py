"""What a run asks of a target: start these programs together, and say what came out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from leaklab.catalogue.defenses import Defense


@dataclass(frozen=True)
class Program:
    name: str
    elf: bytes
    arguments: Sequence[str] = ()
    # All that it can open. Programs that list the same name share that file and its pages, and a
    # file that equals another program's ELF is that program's file.
    files: Mapping[str, bytes] = field(default_factory=dict)
    core: int = 0
    pinned: bool = True


@dataclass(frozen=True)
class Job:
    """It ends when any of its programs does."""

    programs: Sequence[Program]
    defenses: Sequence[Defense]
    seed: int
    window: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Outcome:
    output: bytes
    counters: dict[str, int]


class Target(Protocol):
    architecture: str
    # Whether jobs may run at the same time without changing each other's results.
    parallel: bool

    def provenance(self) -> dict[str, Any]: ...

    def execute(self, job: Job, poll: Callable[[int], None]) -> Outcome:
        """Calls `poll` often, with the size of the output so far, and stops if that raises."""
        ...
