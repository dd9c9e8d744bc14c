from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from leaklab.analysis.arrays import Labelling, Labels
from leaklab.catalogue.entry import Entry, Sources
from leaklab.programs.elf import VictimLayout
from leaklab.support.seeds import Bytes, Seed


@dataclass(frozen=True)
class Trial:
    """What one key's run is fed, with a row for each sample."""

    secrets: Bytes  # One row in all, where the secret never changes.
    inputs: Bytes
    labels: Labels | Labelling


@dataclass(frozen=True)
class Schedule:
    """How an attacker who has read the victim's code would watch one operation over time."""

    slot: int  # Cycles.
    slots: int
    lines: int  # From the table's start.


class Victim(Entry):
    sources: ClassVar[Sources]
    has_labels: ClassVar[bool] = True  # Of its own. Without them, its samples get classes.
    recovery: ClassVar[str | None] = None  # The key recovery that fits it.
    architectures: ClassVar[tuple[str, ...]] = ("riscv64", "x86_64", "aarch64")
    operations_per_request: ClassVar[int] = 64

    def build(self) -> Sources:
        return self.sources

    def runs_in_kernel(self) -> bool:
        return False

    def schedule(self) -> Schedule | None:
        """If its secret shows in when it uses its lines, and not in which."""
        return None

    @abstractmethod
    def trial(self, layout: VictimLayout, seed: Seed, samples: int) -> Trial: ...
