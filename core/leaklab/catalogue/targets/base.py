from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from leaklab.results.result import Evidence

if TYPE_CHECKING:
    from leaklab.spec import Spec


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
    boots_linux: bool = False  # It takes `os`.
    why_unsupported: Callable[["Spec"], str | None] = lambda _: None  # Why it cannot run a spec.
    notes: Callable[["Spec"], list[str]] = lambda _: []  # On what it leaves out of a spec.
