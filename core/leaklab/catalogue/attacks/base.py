from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from leaklab.analysis.arrays import Array
from leaklab.catalogue.entry import Arguments, Entry, Sources
from leaklab.catalogue.victims import Victim
from leaklab.catalogue.victims.one_line import OneLine
from leaklab.elf import VictimLayout
from leaklab.machine import Machine
from leaklab.result import Calibration


@dataclass(frozen=True)
class Geometry:
    sets: int
    ways: int


@dataclass(frozen=True)
class Channel:
    """What an attack is told, and what it will report. None of it depends on a defence."""

    arguments: Arguments
    features: int
    feature_of_table_line: Array


class Attack(Entry):
    sources: ClassVar[Sources]
    default_machine: ClassVar[str]
    default_samples: ClassVar[int]
    reference_victim: ClassVar[type[Victim]] = OneLine
    simulators_only: ClassVar[bool] = False  # It would see more than leaklab's victim.
    record_type: ClassVar[str]
    feature: ClassVar[str]
    unit: ClassVar[str | None]  # None for what the target's timer counts.

    def settled(self, machine: Machine | None) -> Self:
        """With the options filled in whose defaults depend on the machine."""
        return self

    def shares_core(self) -> bool:
        return True

    @abstractmethod
    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel: ...

    @abstractmethod
    def activity(self, observations: Array, calibration: Calibration) -> Array:
        """Small whole numbers that rise with the victim's use of each feature."""
