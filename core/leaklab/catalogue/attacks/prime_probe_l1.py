import numpy as np

from leaklab.analysis.arrays import Array
from leaklab.catalogue.attacks.base import Attack, Channel, Geometry
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.victims.aes import AesTtable
from leaklab.errors import RunFailed
from leaklab.programs.elf import VictimLayout
from leaklab.results.result import Calibration


class PrimeProbeL1(Attack):
    summary = "Prime+Probe on the L1D, from the victim's core; counts misses in each set"
    family = "cache contention"
    sources = Sources(("experiments/attacks/prime_probe_l1.c",))
    default_machine = "rocket-small-kernel"
    default_samples = 2000
    usual_victim = AesTtable
    flushes = False
    record_type = "u1"
    feature = "cache set"
    unit = "misses"
    name: str = "prime-probe-l1"

    def channel(self, l1d: Geometry | None, victim: VictimLayout) -> Channel:
        if l1d is None:
            raise RunFailed(f"{self.name} needs the L1D's geometry, which the target does not give")
        lines = victim.table_line + np.arange(victim.table_lines)
        return Channel({"sets": l1d.sets, "ways": l1d.ways}, l1d.sets, lines % l1d.sets)

    def activity(self, observations: Array, calibration: Calibration) -> Array:
        return observations
