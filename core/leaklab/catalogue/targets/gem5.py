from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from leaklab.catalogue.machines.golden_cove import GOLDEN_COVE
from leaklab.catalogue.targets.base import TargetEntry

if TYPE_CHECKING:
    from leaklab.spec import Spec

CACHE = ("size", "ways", "latency", "replacement")
QUEUES = ("reorder_buffer", "issue_queue", "load_queue", "store_queue")
# What hardware/gem5/system.py takes from a machine.
TAKEN = {
    *(f"{level}.{name}" for level in ("l1i", "l1d", "l2", "llc") for name in CACHE),
    *(f"out_of_order.{name}" for name in ("width", "registers", "store_wait", *QUEUES)),
    *("preset", "clock_mhz", "l2", "llc", "core.outstanding_misses"),
    *("memory.latency", "memory.transfer", "noise.memory_jitter"),
}


def _changed(ours: Mapping[str, Any], usual: Mapping[str, Any]) -> Iterator[str]:
    for name, value in ours.items():
        if isinstance(value, dict) and isinstance(usual[name], dict):
            yield from (f"{name}.{inner}" for inner in _changed(value, usual[name]))
        elif value != usual[name]:
            yield name


def notes(spec: "Spec") -> list[str]:
    """golden-cove's other settings are gem5's own, or stand for what it lacks."""
    assert spec.machine
    changed = _changed(spec.machine.model_dump(), GOLDEN_COVE.model_dump())
    ignored = ", ".join(f"`{name}`" for name in changed if name not in TAKEN)
    return [f"gem5 ignored these settings of the machine: {ignored}."] if ignored else []


def why_unsupported(spec: "Spec") -> str | None:
    if not (spec.machine and spec.machine.out_of_order):
        return "gem5's O3 core needs a machine with `out_of_order`, such as golden-cove"
    if spec.machine.second_prefetcher or spec.machine.memory.dram:
        return "leaklab gives gem5 no prefetchers and no DRAM banks; use golden-cove, or the model"
    if spec.attack and not spec.attack.in_process:
        return f"{spec.attack.name} needs two processes; gem5 runs only the Spectre attacks"
    if refused := [defense.name for defense in spec.defenses if not defense.on_gem5]:
        return f"gem5 has no {refused[0]}; use the model"
    return None


TARGET = TargetEntry(
    "The O3 core of your own RISC-V gem5, at LEAKLAB_GEM5",
    "simulated",
    ("riscv64",),
    simulated=True,
    confined=False,  # Its system-call emulation opens the worker's files.
    default_machine="golden-cove",
    slow=True,
    why_unsupported=why_unsupported,
    notes=notes,
)
