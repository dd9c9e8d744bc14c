"""What Linux touches in a trap and a switch on Rocket's RTL, and the model's values from that."""

import tempfile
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


def footprint(records: np.ndarray, visits: int) -> Footprint:
    """Of so many visits to the kernel in a row. Page walks and the SBI layer count too."""
    edges = np.flatnonzero(np.diff(records["privilege"] == 0)) + 1
    stays = [stay for stay in np.split(records, edges) if stay["privilege"][0] != 0]
    ends = records["cycle"][edges[::2]]
    # The last two are the program's exit, and the end of the run.
    timed = list(zip(stays, ends, strict=False))[-LAST_VISITS - 1 : -1]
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
        "a read or a write on a pipe": footprint(trace("pipes=1"), 1),
        "a write, a read and a switch": footprint(trace("pipes=1", "switches=1"), 2),
    }


def model_values(call: Footprint, hand_over: Footprint) -> dict[str, int]:
    """The model adds the time of its own accesses, twice for each line, so that is taken off."""
    twice = 2 * ROCKET.l1d.latency
    switch_lines = hand_over.lines - call.lines
    return {
        "trap_cycles": (call.cycles - twice * call.lines) // 2,
        "switch_cycles": hand_over.cycles - 2 * call.cycles - twice * switch_lines,
        "entry_lines": call.lines - TRAP_FRAME_LINES,
        "switch_lines": switch_lines,
    }


if __name__ == "__main__":
    measured = measure()
    for name, each in measured.items():
        print(f"{name}: {each.cycles:,} cycles, {each.lines} lines, {each.written} written")
    print("The model's values:", model_values(*list(measured.values())[1:]))
