from typing import Annotated

from pydantic import Field, field_validator

from leaklab.catalogue.attacks.base import Attack, Channel, Geometry
from leaklab.catalogue.machine import Machine
from leaklab.catalogue.recoveries import RECOVERIES
from leaklab.errors import BadInput, unknown
from leaklab.programs.elf import VictimLayout
from leaklab.programs.files import File
from leaklab.support.values import Count, Word


class ProgramAttack(Attack):
    summary = "Your own, written with leaklab_attack.h; it runs on the model only"
    default_machine = "rocket-small-kernel"
    default_samples = 1000
    shares_pages = True
    simulators_only = True
    record_type = "<u2"
    feature = "value in a record"
    unit = None
    name: str = "program"
    program: File
    """Its C files or ELF, relative to the spec; or the hash of an upload."""
    features: Annotated[Count, Field(ge=1, le=1024)]
    """The 16-bit values that it emits for each sample."""
    same_core: bool = True
    """Whether it runs on the victim's core."""
    recovery: Annotated[str, Word] | None = None
    """The key recovery that reads its features, if any does."""

    @field_validator("recovery")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        if name is not None and name not in RECOVERIES:
            raise ValueError(unknown("key recovery", name, RECOVERIES))
        return name

    def works_on(self, machine: Machine) -> bool:
        return self.same_core or machine.cores > 1

    def shares_core(self) -> bool:
        return self.same_core

    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel:
        arguments = {"features": self.features, "lines": victim.table_lines}
        if victim.table_offset is not None:
            arguments["offset"] = victim.table_offset
        if l1d:
            arguments |= {"sets": l1d.sets, "ways": l1d.ways}
        if not self.recovery:
            return Channel(arguments, self.features)
        recovery = RECOVERIES[self.recovery].model_validate({})
        if not recovery.fits(channel := recovery.channel(arguments, self.features)):
            raise BadInput(f"{self.features} features are too few for {self.recovery}")
        return channel
