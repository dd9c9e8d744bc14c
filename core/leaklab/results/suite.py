"""What several benchmarks come to together."""

import statistics
from collections.abc import Sequence

from pydantic import BaseModel

from leaklab.results.result import Arm, Result

CACHES = ("l1i", "l1d", "l2", "llc")
SETTING = ("defenses", "target", "os", "machine", "control_machine")


class Suite(BaseModel):
    """The benchmarks that share their defences, target and machine."""

    name: str
    benchmarks: int
    overhead_percent: float | None  # From the geometric mean of the ratios of times.
    ipc: float | None  # A geometric mean.
    mpki: dict[str, float]  # Misses for a thousand instructions, by cache; a plain mean.
    idle: int = 0  # Benchmarks in which the defences never acted. With any, there is no overhead.


def ipc(arm: Arm) -> float | None:
    counts = arm.counters or {}
    is_counted = counts.get("instructions") and counts.get("cycles")
    if not is_counted:
        return None
    # A workload that reports a part of its time has still counted all of its instructions.
    return counts["instructions"] / (counts["cycles"] + counts.get("subtracted_cycles", 0))


def mpki(arm: Arm) -> dict[str, float]:
    counts = arm.counters or {}
    return {
        cache: 1000 * counts[f"{cache}_misses"] / counts["instructions"]
        for cache in CACHES
        if f"{cache}_misses" in counts and counts.get("instructions")
    }


def mean_overhead(results: Sequence[Result]) -> float | None:
    ratios = [1 + result.overhead.percent / 100 for result in results if result.overhead]
    is_whole = len(ratios) == len(results) and all(ratio > 0 for ratio in ratios)
    return 100 * (statistics.geometric_mean(ratios) - 1) if ratios and is_whole else None


def suites(results: Sequence[Result]) -> list[Suite]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        if result.spec.get("workload") and "cycles" in (result.measured.counters or {}):
            setting = [result.spec.get(field) for field in SETTING]
            groups.setdefault(repr(setting), []).append(result)
    return [_suite(group) for group in groups.values() if len(group) > 1]


def _suite(group: list[Result]) -> Suite:
    rates = [rate for result in group if (rate := ipc(result.measured))]
    misses = [mpki(result.measured) for result in group]
    idle = sum(result.never_acted for result in group)
    return Suite(
        name=f"{group[0].defenses or 'no defence'} on {group[0].spec['target']}",
        benchmarks=len(group),
        overhead_percent=None if idle else mean_overhead(group),
        idle=idle,
        ipc=statistics.geometric_mean(rates) if len(rates) == len(group) else None,
        mpki={
            cache: statistics.fmean(each[cache] for each in misses)
            for cache in CACHES
            if all(cache in each for each in misses)
        },
    )
