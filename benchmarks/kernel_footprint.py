"""What Linux touches in a trap and a switch on Rocket's RTL, and the model's values from that."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leaklab.catalogue.defenses.base import RocketSetup
from leaklab.catalogue.entry import Sources
from leaklab.catalogue.machines.rocket import ROCKET
from leaklab_workers import toolchain
from leaklab_workers.targets.protocol import Job, Program
from leaklab_workers.targets.rocket import build, linux
from leaklab_workers.targets.rocket.simulation import ACCESS, simulate

GUEST = Sources((str(Path(__file__).with_name("kernel_visits.c")),))
LAST_VISITS = 48
MODEL_TRAPS = 3  # In a hand-over: a read that had to wait is made again.
TRAP_FRAME_LINES = 5  # The model touches these besides `entry_lines`.


@dataclass(frozen=True)
class Footprint:
    cycles: int
    lines: int
    written: int


def trace(*arguments: str) -> np.ndarray:
    simulator = build.simulator("baseline", lambda _: None)
    state = linux.booted(simulator, linux.build_system(lambda _: None), "baseline", lambda _: None)
    program = Program("visits", toolchain.build(GUEST, "riscv64").read_bytes(), arguments)
    job = linux.pack(Job([program], [], 1), RocketSetup())
    with tempfile.NamedTemporaryFile() as file:
        simulate(simulator, job, address=linux.JOB, restore=state, accesses=Path(file.name))
        return np.fromfile(file.name, ACCESS)


def last_visits(records: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Each stay in the kernel, with the cycle at which it returned."""
    edges = np.flatnonzero(np.diff(records["privilege"] == 0)) + 1
    stays = [stay for stay in np.split(records, edges) if stay["privilege"][0] != 0]
    # The last two are the program's exit, and the end of the run.
    return list(zip(stays, records["cycle"][edges[::2]], strict=False))[-LAST_VISITS - 1 : -1]


def common_lines() -> int:
    """Those that most hand-overs in a ring of eight touch. The others belong to a process."""
    stays = [stay for stay, _ in last_visits(trace("processes=8"))]
    pairs = [np.concatenate(stays[at : at + 2]) for at in range(0, len(stays), 2)]
    touched = Counter(line for pair in pairs for line in set(pair["address"] // 64) - {0})
    return sum(count > len(pairs) / 2 for count in touched.values())


def footprint(records: np.ndarray, visits: int) -> Footprint:
    """Of so many visits to the kernel in a row. Page walks and the SBI layer count too."""
    timed = last_visits(records)
    found = []
    for at in range(0, len(timed), visits):
        group = timed[at : at + visits]
        accesses = np.concatenate([stay[stay["address"] != 0] for stay, _ in group])
        lines = accesses["address"] // 64
        cycles = sum(end - stay["cycle"][0] for stay, end in group)
        found.append((cycles, len(set(lines)), len(set(lines[accesses["writes"] == 1]))))
    # The two processes of a ring differ, so a pair is averaged. The median leaves out the ticks.
    pairs = np.array(found, float).reshape(-1, 2, 3).mean(axis=1)
    return Footprint(*(round(value) for value in np.median(pairs, axis=0)))


def measure() -> dict[str, Footprint]:
    return {
        "a system call that does nothing": footprint(trace(), 1),
        "a read or a write on a pipe": footprint(trace("processes=1"), 1),
        "a write, a read and a switch": footprint(trace("processes=2"), 2),
    }


def model_values(call: Footprint, hand_over: Footprint, common: int) -> dict[str, int]:
    """The model adds the time of its own accesses, twice for each line, so that is taken off."""
    twice = 2 * ROCKET.l1d.latency
    entry_lines, added = call.lines - TRAP_FRAME_LINES, hand_over.lines - call.lines
    switch_lines = max(0, common - entry_lines)
    return {
        "trap_cycles": (call.cycles - twice * call.lines) // 2,
        "switch_cycles": hand_over.cycles - MODEL_TRAPS * call.cycles - twice * added,
        "entry_lines": entry_lines,
        "switch_lines": switch_lines,
        "thread_lines": (added - switch_lines - TRAP_FRAME_LINES) // 2,
    }


if __name__ == "__main__":
    measured, common = measure(), common_lines()
    for name, each in measured.items():
        print(f"{name}: {each.cycles:,} cycles, {each.lines} lines, {each.written} written")
    print(f"{common} lines are common to the processes of a ring.")
    _, call, hand_over = measured.values()
    print("The model's values:", model_values(call, hand_over, common))
