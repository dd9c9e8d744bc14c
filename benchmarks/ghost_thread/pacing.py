"""Even pacing against the paper's bursts: the rate reached, and the windows left without noise."""

import itertools

from . import harness
from .harness import column, interval

RATES = [100_000, 10_000_000, 150_000_000, 1_000_000_000]


def main() -> None:
    arguments = harness.parse_arguments(__doc__, rounds=6)
    program = harness.build("pacing")
    # At the lowest rate one burst and its sleep would outlast the trial.
    arms = [*itertools.product(["even"], RATES), *itertools.product(["burst"], RATES[1:])]
    results = harness.interleave(arms, lambda arm: harness.measure(program, *arm), arguments)
    rows = [
        [
            pacing,
            f"{rate:,}",
            interval(column(trials, "rate"), scale=100 / rate),
            interval(column(trials, "bare"), 2, scale=100),
            interval(column(trials, "busy"), scale=100),
        ]
        for (pacing, rate), trials in results.items()
    ]
    header = [
        "pacing",
        "loads a second",
        "% of that reached",
        "% of 20 µs windows bare",
        "% of a core",
    ]
    harness.print_table(header, rows)


if __name__ == "__main__":
    main()
