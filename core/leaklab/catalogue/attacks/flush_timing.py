from typing import Self

from leaklab.catalogue.attacks.base import Attack, Channel, Geometry
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.machine import Machine
from leaklab.catalogue.victims import Victim
from leaklab.catalogue.victims.known_delay import KnownDelay
from leaklab.catalogue.victims.sender import Sender
from leaklab.errors import RunFailed
from leaklab.programs.elf import VictimLayout


class DirtyLinesAttack(Attack):
    family = "write-backs"
    default_machine = "rocket-small-kernel"
    default_samples = 1000
    reference_victim = Sender
    flushes = False
    unit = None

    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel:
        if l1d is None:
            raise RunFailed(f"{self.name} needs the L1D's geometry, which the target does not give")
        return Channel({"sets": l1d.sets, "ways": l1d.ways}, self.features(l1d))

    def features(self, l1d: Geometry) -> int:
        return l1d.sets


class WritebackTiming(DirtyLinesAttack):
    summary = "Times the write-back of the dirty lines that the victim leaves in each set"
    sources = Sources(("experiments/attacks/writeback_timing.c",))
    record_type = "<u2"
    feature = "cache set"
    name: str = "writeback-timing"
    fenced: bool | None = None
    """Whether each load waits for the one before, so that no write-back hides behind another
    miss. By default it does on an out-of-order machine."""

    def with_defaults(self, machine: Machine | None) -> Self:
        usual = bool(machine and machine.out_of_order)
        return self.model_copy(update={"fenced": usual if self.fenced is None else self.fenced})

    def build(self) -> Sources:
        return self.sources + Sources(flags=("-DFENCED",) if self.fenced else ())


class SwitchTiming(DirtyLinesAttack):
    summary = "Times the switch to the victim and back, flushes included"
    sources = Sources(("experiments/attacks/switch_timing.c",))
    times_whole_calls = True
    record_type = "<u4"
    feature = "round trip"
    name: str = "switch-timing"

    def features(self, l1d: Geometry) -> int:
        return 1

    def reference_on(self, target: str) -> Victim:
        """No host flushes at a switch, so there it sees only how long the victim takes."""
        return KnownDelay(cycles=1000) if target == "host" else super().reference_on(target)
