from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from leaklab.catalogue.entry import Arguments, Entry, Sources, by_name
from leaklab.elf import VictimLayout
from leaklab.errors import BadInput
from leaklab.values import Count, Size, Word


class Defense(Entry):
    """A mechanism in the machine, in the victim, or in both."""

    in_machine: ClassVar[bool] = True
    linked_into_victim: ClassVar[Sources] = Sources()

    def victim_arguments(self) -> Arguments:
        return {}

    def check(self, victim: VictimLayout) -> None:
        """Raises BadInput if the options do not fit this victim."""


class FullFlush(Defense):
    summary = "Writes back and invalidates the whole L1D at each flush point"
    name: str = "full-flush"
    flush_at: Annotated[Literal["switch", "trap"], Word] = "switch"
    """Once at each process switch, or at every kernel entry and exit."""


class FaseLlsf(FullFlush):
    summary = "FaSe: flushes only the L1D lines that the last time slice did not touch"
    name: str = "fase-llsf"


class FaseClsf(FullFlush):
    summary = "FaSe: as fase-llsf, but only after a time slice with a critical access"
    name: str = "fase-clsf"
    scope: Annotated[Literal["encryption", "key-schedule"], Word] = "encryption"
    """What the victim marks as critical: all its work, or only the setting of its secret."""

    def victim_arguments(self) -> Arguments:
        return {"only_secret_is_critical": int(self.scope == "key-schedule")}


Pacing = Literal["even", "burst"]  # In the order of GT_pacing.
Source = Literal["table", "pcg", "rand", "rdrand"]  # In the order of GT_source.


class GhostThread(Defense):
    summary = "Ghost Thread: other cores read random lines of the victim's table"
    in_machine = False
    linked_into_victim = Sources(
        ("experiments/defenses/ghost_thread.c", "defenses/ghost-thread/src/*.c"),
        ("defenses/ghost-thread/include",),
    )
    name: str = "ghost-thread"
    threads: Annotated[Count, Field(ge=1, le=32)] = 1
    """Noise threads. Each gets a core of its own, while there are any."""
    rate: Annotated[Count, Field(ge=0, le=10**11)] = 0
    """Loads per second for each thread; 0 is as many as possible."""
    pacing: Annotated[Pacing, Word] = "even"
    """How a rate is kept: evenly, or by the paper's bursts of a million loads."""
    source: Annotated[Source, Word] = "table"
    """Of randomness. `rdrand` needs an x86-64 host."""
    priority: Annotated[Literal["normal", "real-time"], Word] = "normal"
    """Real time needs a spare core, and on a host the right to it."""
    offset: Annotated[Size, Field(ge=0, le=64 << 20)] = 0
    """Where in the victim's table the covered region begins."""
    size: Annotated[Size, Field(ge=0, le=64 << 20)] = 0
    """Of that region; 0 is all the rest of the table."""

    def victim_arguments(self) -> Arguments:
        return {
            "ghost_threads": self.threads,
            "ghost_rate": self.rate,
            "ghost_pacing": get_args(Pacing).index(self.pacing),
            "ghost_source": get_args(Source).index(self.source),
            "ghost_priority": int(self.priority == "real-time"),
            "ghost_offset": self.offset,
            "ghost_size": self.size,
        }

    def check(self, victim: VictimLayout) -> None:
        if self.offset + max(1, self.size) > victim.table_bytes:
            raise BadInput(
                f"{self.name}: the region lies outside the victim's table, "
                f"which has {victim.table_bytes:,} bytes"
            )


DEFENSES = by_name(FullFlush, FaseLlsf, FaseClsf, GhostThread)
