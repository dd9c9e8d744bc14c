"""Turns Memcheck's errors into findings: one for each kind, source line and table."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from leaklab_workers.check.memcheck import Error, Frame, Kind
from leaklab_workers.check.session import Stop
from leaklab_workers.check.tables import Table, Tables

_SYSTEM_BINARIES = ("vgpreload_", "libc.so", "libc-", "ld-linux")


@dataclass(frozen=True)
class Place:
    function: str | None
    file: str | None  # relative, if it is under the current folder
    line: int | None
    binary: str | None
    pc: int | None  # only where there is no line

    def __str__(self) -> str:
        if self.file:
            return f"{self.file}:{self.line}"
        return f"{Path(self.binary or 'unknown').name}:{self.pc or 0:#x}"


@dataclass(frozen=True)
class Finding:
    kind: Kind
    place: Place
    table: Table | None
    from_secret: bool
    element_size: int = field(default=1, compare=False)
    inside: str | None = field(default=None, compare=False)  # the libc function that was called
    callers: tuple[Place, ...] = field(default=(), compare=False)
    suppressed: str | None = field(default=None, compare=False)  # the reason

    @property
    def message(self) -> str:
        text = f"secret-dependent {self.kind}"
        if self.inside:
            text += f" in {self.inside}, called"
        if self.place.function:
            text += f" {'from' if self.inside else 'in'} {self.place.function}"
        if self.table:
            size = f" ({self.table.size:,} bytes)" if self.table.size else ""
            text += f", into {self.table.name}{size}"
        if not self.from_secret:
            text += "; it also, or only, depends on uninitialised memory"
        return text


def locate(errors: list[Error], stops: list[Stop], tables: Tables) -> Iterator[Finding]:
    """The findings of one process. It stopped at each of its errors, in the same order."""
    waiting: dict[int, deque[Stop]] = defaultdict(deque)
    for each in stops:
        waiting[each.pc].append(each)
    for error in errors:
        queue = waiting[error.stack[0].pc]
        yield _finding(error, queue.popleft() if queue else None, tables)


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Unrolled and inlined code gives one line many instructions."""

    def order(finding: Finding) -> tuple[str, int, str]:
        place = finding.place
        return place.file or place.binary or "", place.line or place.pc or 0, finding.message

    return sorted(dict.fromkeys(findings), key=order)


def _finding(error: Error, stop: Stop | None, tables: Tables) -> Finding:
    places = [_place(frame, stop.maps if stop else "", tables) for frame in error.stack]
    # The line to fix is the one that called memcmp, not a line of memcmp.
    own = next((depth for depth, place in enumerate(places) if not _is_system(place)), 0)
    # Memcheck reports a computed jump as it reports an address.
    kind = "branch" if stop and stop.jumps else error.kind
    return Finding(
        kind,
        places[own],
        tables.find(stop) if stop and kind == "address" else None,
        error.from_secret,
        element_size=stop.scale if stop else 1,
        inside=places[own - 1].function if own else None,
        callers=tuple(place for place in places[own + 1 :] if not _is_system(place)),
    )


def _place(frame: Frame, maps: str, tables: Tables) -> Place:
    file = os.path.normpath(frame.file) if frame.file else None
    if file and Path(file).is_relative_to(Path.cwd()):
        file = str(Path(file).relative_to(Path.cwd()))
    binary = frame.binary or tables.binary_at(frame.pc, maps)
    return Place(frame.function, file, frame.line, binary, None if file else frame.pc)


def _is_system(place: Place) -> bool:
    if place.file and place.file.startswith("/usr/include/"):
        return True
    return Path(place.binary or "").name.startswith(_SYSTEM_BINARIES)
