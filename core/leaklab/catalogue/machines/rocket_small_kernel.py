"""The usual machine of the attacks on a core's own state. Linux disturbs every set of the L1D at
each switch, which hides small leaks; a kernel that touches little is the attacker's best case."""

from leaklab.catalogue.machine import Kernel
from leaklab.catalogue.machines.base import Preset
from leaklab.catalogue.machines.rocket import ROCKET

SMALL_KERNEL = Kernel(
    time_slice=100_000, trap_cycles=50, switch_cycles=200, entry_lines=2, switch_lines=8
)

PRESET = Preset(
    "As rocket, but with a kernel that does and touches little, in place of Linux",
    ROCKET.model_copy(update={"preset": "rocket-small-kernel", "kernel": SMALL_KERNEL}),
)
