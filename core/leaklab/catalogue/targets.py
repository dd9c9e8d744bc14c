from dataclasses import dataclass

from leaklab.result import Evidence


@dataclass(frozen=True)
class TargetEntry:
    """What is known of a target anywhere. `leaklab_workers.targets.<name>` drives it."""

    summary: str
    evidence: Evidence
    architectures: tuple[str, ...]


TARGETS = {
    "model": TargetEntry("leaklab's own RV64GC simulator", "simulated", ("riscv64",)),
}
