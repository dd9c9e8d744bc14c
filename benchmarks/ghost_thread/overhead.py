"""The worst case, noise that never pauses: its cost to AES (the paper's Fig. 7) and to the
neighbours (Fig. 8), by background load, priority and thread count."""

import itertools
import os

from . import harness

CONTROL = "none"
# Threads, priority, loads a second.
NOISE = {
    CONTROL: (0, "normal", 0),
    "1 normal": (1, "normal", 0),
    "2 normal": (2, "normal", 0),
    "1 real-time": (1, "realtime", 0),
    "1 normal, 150 M/s in bursts": (1, "normal", 150_000_000),
}


def main() -> None:
    arguments = harness.parse_arguments(__doc__, rounds=8)
    program = harness.build("overhead", "-lcrypto", "-lbz2")
    cores, priorities = len(os.sched_getaffinity(0)), harness.priorities()
    names = [name for name, (_, priority, _) in NOISE.items() if priority in priorities]
    arms = list(itertools.product([0, cores - 1, cores, 2 * cores], names))
    results = harness.interleave(
        arms, lambda arm: harness.measure(program, arm[0], *NOISE[arm[1]]), arguments
    )
    rows = [
        [
            load,
            name,
            harness.overhead(results[load, CONTROL], trials, "victim"),
            harness.overhead(results[load, CONTROL], trials, "neighbours") if load else "",
            harness.interval(harness.column(trials, "overlap"), 2),
        ]
        for (load, name), trials in results.items()
        if name != CONTROL
    ]
    header = ["neighbours", "noise", "AES slower by", "neighbours slower by", "threads beside AES"]
    harness.print_table(header, rows)


if __name__ == "__main__":
    main()
