from dataclasses import dataclass

from leaklab.result import Evidence


@dataclass(frozen=True)
class TargetEntry:
    """What is known of a target anywhere. `leaklab_workers.targets.<name>` drives it."""

    summary: str
    evidence: Evidence
    architectures: tuple[str, ...]
    # Its programs reach nothing of the machine that runs them, and a spec describes its machine.
    simulated: bool


TARGETS = {
    "model": TargetEntry("leaklab's own RV64GC simulator", "simulated", ("riscv64",), True),
    "host": TargetEntry("This machine, or the one in LEAKLAB_HOST over SSH", "hardware", ("x86_64", "aarch64"), False),
}
