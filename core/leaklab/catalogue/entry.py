"""An entry is a class, whose fields are its options; a spec holds instances."""

from dataclasses import dataclass
from typing import ClassVar, TypeVar

from leaklab.values import Section

Arguments = dict[str, int]


class Entry(Section):
    summary: ClassVar[str]
    name: str


@dataclass(frozen=True)
class Sources:
    """How to build a program. Paths are relative to the installed data; patterns are allowed."""

    files: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    libraries: tuple[tuple[str, str], ...] = ()  # A source package, and a folder in it to include.

    def __add__(self, other: "Sources") -> "Sources":
        return Sources(self.files + other.files, self.includes + other.includes, self.libraries + other.libraries)


T = TypeVar("T", bound=Entry)


def by_name(*entries: type[T]) -> dict[str, type[T]]:
    return {entry.model_fields["name"].default: entry for entry in entries}
