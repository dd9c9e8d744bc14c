from typing import TYPE_CHECKING, Any

from leaklab.catalogue.defenses import DEFENSES
from leaklab.catalogue.machine import Machine
from leaklab.catalogue.machines.rocket import ROCKET
from leaklab.catalogue.machines.rocket_small_kernel import PRESET as SMALL
from leaklab.catalogue.targets.base import TargetEntry

if TYPE_CHECKING:
    from leaklab.spec import Spec

# Of a miss's cycles, those spent between the core and the memory.
BUS_CYCLES = 15


def _fixed_part(machine: Machine) -> dict[str, Any]:
    free: Any = {"preset": True, "memory": {"latency"}, "kernel": {"time_slice"}}
    return machine.model_dump(exclude=free)


def why_unsupported(spec: "Spec") -> str | None:
    """Of the design, and so of a board too."""
    if spec.machine:
        presets = [_fixed_part(each) for each in (ROCKET, SMALL.machine)]
        if _fixed_part(spec.machine) not in presets or spec.machine.memory.latency <= BUS_CYCLES:
            return (
                f"on Rocket's RTL only memory.latency, above {BUS_CYCLES}, "
                "and kernel.time_slice can change"
            )
        if spec.os and spec.machine.kernel.time_slice != ROCKET.kernel.time_slice:
            return "Linux chooses its own time slices; remove kernel.time_slice, or `os`"
    if len(spec.defenses) > 1 or not all(defense.rocket_setup() for defense in spec.defenses):
        known = [name for name, kind in DEFENSES.items() if kind.model_validate({}).rocket_setup()]
        return f"Rocket has one defence at a time: {', '.join(known[:-1])} or {known[-1]}"
    if spec.attack and spec.attack.flushes:
        return f"{spec.attack.name} needs cbo.flush, which Rocket lacks; use the model"
    if spec.workload and spec.workload.window() != (0, 0):
        return "Rocket cannot count out `skip`, `warmup` or `instructions`"
    return None


TARGET = TargetEntry(
    "Rocket Chip's RTL, under Verilator",
    "rtl",
    ("riscv64",),
    simulated=True,
    confined=True,
    default_machine="rocket",
    slow=True,
    boots_linux=True,
    why_unsupported=why_unsupported,
)
