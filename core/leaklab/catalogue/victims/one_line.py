import numpy as np

from leaklab.catalogue.entry import Sources
from leaklab.catalogue.victims.base import Trial, Victim
from leaklab.programs.elf import VictimLayout
from leaklab.support.seeds import Seed

IN_KERNEL = Sources(("experiments/victims/in_kernel.c",), ("hardware/rocket/linux",))


class OneLine(Victim):
    summary = "Touches one of two lines, by a one-bit secret; the known-leaky reference"
    sources = Sources(("experiments/victims/one_line.c",))
    name: str = "one-line"
    in_kernel: bool = False
    """With `os: linux`: it is a function in the kernel, which the attacker's system call runs."""

    def build(self) -> Sources:
        return self.sources + IN_KERNEL if self.in_kernel else self.sources

    def runs_in_kernel(self) -> bool:
        return self.in_kernel

    def trial(self, layout: VictimLayout, seed: Seed, samples: int) -> Trial:
        bits = seed.child("secrets").rows(samples, 1) & np.uint8(1)
        return Trial(bits, seed.rows(samples, 0), {"the secret bit": bits[:, 0]})
