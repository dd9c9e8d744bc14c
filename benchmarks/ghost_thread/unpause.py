"""How long GT_unpause, GT_pause and GT_add take, with the noise on a core of its own."""

import itertools

from . import harness

IDLE_MICROSECONDS = [50, 1000]
COLUMNS = {
    "median": "GT_unpause, median µs",
    "p99": "99th percentile",
    "pause": "GT_pause, median µs",
    "add": "GT_add, µs",
}


def main() -> None:
    arguments = harness.parse_arguments(__doc__, rounds=15)
    program = harness.build("unpause")
    arms = list(itertools.product(harness.priorities(), IDLE_MICROSECONDS))
    results = harness.interleave(arms, lambda arm: harness.measure(program, *arm), arguments)
    rows = [
        [*arm, *(harness.interval(harness.column(trials, name), scale=1e6) for name in COLUMNS)]
        for arm, trials in results.items()
    ]
    harness.print_table(["priority", "paused for µs", *COLUMNS.values()], rows)


if __name__ == "__main__":
    main()
