from dataclasses import dataclass

from leaklab.result import Evidence


@dataclass(frozen=True)
class TargetEntry:
    """What is known of a target anywhere. `leaklab_workers.targets.<name>` drives it."""

    summary: str
    evidence: Evidence
    architectures: tuple[str, ...]
    simulated: bool  # A spec's `machine` describes it.
    confined: bool  # Its programs reach nothing of the computer that runs them.
    default_machine: str | None = None  # In place of the attack's.
    slow: bool = False  # So an experiment's defaults are small.
