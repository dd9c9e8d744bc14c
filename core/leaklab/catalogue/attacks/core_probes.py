from typing import Annotated, Self

import numpy as np
from pydantic import Field, field_validator

from leaklab.analysis.arrays import Array
from leaklab.catalogue.attacks.base import Attack, Channel, Geometry
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.machine import Machine
from leaklab.catalogue.victims.one_place import OneBranch, OnePage
from leaklab.errors import BadInput
from leaklab.programs.elf import VictimLayout
from leaklab.results.result import Calibration
from leaklab.support.values import Count

TLB_WAYS = 4
BRANCHES_IN_CHAIN = 32  # With its return, as in branch_probe.c.
COUNTERS, TARGETS = 512, 4096  # In the in-order and in the out-of-order core's predictor.


class CoreProbe(Attack):
    family = "core state"
    default_machine = "rocket-small-kernel"
    default_samples = 250
    simulators_only = True
    record_type = "<u2"
    unit = None

    @field_validator("sets", "entries", check_fields=False)
    @classmethod
    def _is_a_power_of_two(cls, count: int | None) -> int | None:
        if count is not None and count.bit_count() != 1:
            raise ValueError("must be a power of two")
        return count

    def _filled(self, **usual: int) -> Self:
        """Checked again, because a machine may have more than the attack can probe."""
        given = self.model_dump(exclude_none=True)
        try:
            return self.model_validate(usual | given)
        except ValueError as error:
            raise BadInput(
                f"{self.name} cannot probe so many sets; give the machine fewer"
            ) from error

    def activity(self, observations: Array, calibration: Calibration) -> Array:
        return np.asarray(observations > np.median(observations, axis=0), np.uint8)


class TlbProbe(CoreProbe):
    summary = "Prime+Probe on the data TLB, from the victim's core; times each set"
    sources = Sources(("experiments/attacks/tlb_probe.c",))
    default_machine = "haswell-server"
    reference_victim = OnePage
    feature = "TLB set"
    name: str = "tlb-probe"
    sets: Annotated[Count, Field(ge=1, le=1024)] | None = None
    """Of four pages each. By default those of the first level. For the second level, give a quarter
    of `machine.tlb.l2`."""

    def works_on(self, machine: Machine) -> bool:
        return bool(machine.tlb)

    def with_defaults(self, machine: Machine | None) -> Self:
        if machine and not machine.tlb:
            raise BadInput(
                f"{self.name} needs a TLB, and {machine.preset} has none; "
                f"use {self.default_machine}, or set `machine.tlb`"
            )
        return self._filled(sets=machine.tlb.l1d // TLB_WAYS) if machine and machine.tlb else self

    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel:
        assert self.sets
        return Channel({"sets": self.sets}, self.sets)


class IcacheProbe(CoreProbe):
    summary = "Prime+Probe on the L1I, from the victim's core; times each set"
    sources = Sources(("experiments/attacks/icache_probe.c",))
    reference_victim = OneBranch
    feature = "cache set"
    name: str = "icache-probe"
    sets: Annotated[Count, Field(ge=1, le=1024)] | None = None
    """By default the L1I's."""
    ways: Annotated[Count, Field(ge=1, le=64)] | None = None
    """Lines that it puts in each set; by default as many as fit."""
    passes: Annotated[Count, Field(ge=1, le=1024)] | None = None
    """Over those lines, to prime them. By default one under LRU and tree-PLRU, and otherwise two
    for each way."""

    def with_defaults(self, machine: Machine | None) -> Self:
        if not machine:
            return self
        l1i = machine.l1i
        passes = 1 if l1i.replacement in ("lru", "tree-plru") else 2 * l1i.ways
        return self._filled(sets=l1i.sets, ways=l1i.ways, passes=passes)

    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel:
        assert self.sets
        return Channel(self.model_dump(exclude={"name"}), self.sets)


class BranchProbe(CoreProbe):
    summary = (
        "Prime+Probe on the branch predictor, from the victim's core; times chains of branches"
    )
    sources = Sources(("experiments/attacks/branch_probe.c",))
    reference_victim = OneBranch
    feature = "chain of branches"
    name: str = "branch-probe"
    entries: Annotated[Count, Field(ge=64, le=1 << 14)] | None = None
    """Of the table that it covers. By default the 512 counters of an in-order core, or the 4,096
    targets of an out-of-order one."""
    resets: Annotated[Count, Field(ge=0, le=16)] | None = None
    """Times that it runs every branch as not taken, before it primes them as taken. By default 3
    for counters, and 0 for targets."""

    def with_defaults(self, machine: Machine | None) -> Self:
        if machine and machine.out_of_order:
            return self._filled(entries=TARGETS, resets=0)
        return self._filled(entries=COUNTERS, resets=3)

    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel:
        assert self.entries
        return Channel(self.model_dump(exclude={"name"}), self.entries // BRANCHES_IN_CHAIN)
