"""Loads per 2,000 cycles by each source (the paper's Table 2), beside bare unrolled loops.

Exits 1 if the default source falls below 90% of the bare loop that makes the same random loads.
"""

import statistics
import sys

from . import harness
from .harness import column

PUBLISHED = {"table": 467, "pcg": 124, "rand": 32, "rdrand": 5}
BARE = ["bare random", "bare sweep"]


def main() -> int:
    arguments = harness.parse_arguments(__doc__, rounds=20)
    program = harness.build("load_rate")
    results = harness.interleave(
        [*PUBLISHED, *BARE], lambda arm: harness.measure(program, arm), arguments
    )

    rows = []
    for arm, trials in results.items():
        if all(column(trials, "rate")):  # 0 where the CPU has no RDRAND
            per_window = [2000 * trial["rate"] / trial["hertz"] for trial in trials]
            per_second = harness.interval(column(trials, "rate"), scale=1e-6)
            rows.append([arm, per_second, harness.interval(per_window), PUBLISHED.get(arm, "")])
    harness.print_table(["loop", "million loads a second", "per 2,000 cycles", "paper"], rows)

    table = column(results["table"], "rate")
    print(f"\nclock: {harness.interval(column(results['table'], 'hertz'), 2, 1e-9)} GHz")
    for bare in BARE:
        print(f"table against {bare}: {harness.percent(table, column(results[bare], 'rate'))}")
    baseline = statistics.geometric_mean(column(results["bare random"], "rate"))
    return int(statistics.geometric_mean(table) < 0.9 * baseline)


if __name__ == "__main__":
    sys.exit(main())
