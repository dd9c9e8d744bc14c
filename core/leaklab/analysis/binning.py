"""Quantile bins, chosen without looking at any label."""

import numpy as np
import numpy.ma  # np.unique loads it at first use, which fails if two threads do so at once.

from leaklab.analysis.arrays import Array, chunks

MOST_BINS = 16
LEAST_TAIL = 10
FEWEST_EXTREMES = 4
TAIL_GROWTH = 1.5


class Bins:
    """Of one feature. A tail too thin for a bin would be lost in a frequent value beside it, as a
    noiseless timer's few hits are in its misses. So it is filled up with some of those, at random.
    """

    def __init__(self, column: Array, values: Array, counts: Array, least: int, seed: int) -> None:
        counts, self._moved = counts.copy(), list[tuple[Array, Array]]()
        for step in (1, -1):
            inward = np.arange(len(values))[::step]
            ends = np.cumsum(counts[inward])
            at = int(np.searchsorted(ends, least))
            if at == 0 or ends[at - 1] < LEAST_TAIL:
                continue
            tail, beside, lacking = inward[at - 1], inward[at], least - ends[at - 1]
            if counts[beside] - lacking >= max(least, len(column) / MOST_BINS):
                free = np.flatnonzero(column == values[beside])
                for taken, _ in self._moved:
                    free = np.setdiff1d(free, taken)
                chosen = np.random.default_rng(seed).choice(free, lacking, replace=False)
                self._moved.append((chosen, values[tail]))
                counts[[tail, beside]] += [lacking, -lacking]
        self._column, self._cuts = column, cut_points(values, counts, least)

    def __len__(self) -> int:
        return len(self._cuts) + 1

    def of_samples(self, start: int, end: int) -> Array:
        found = _binned(self._column[start:end], self._cuts)
        for samples, value in self._moved:
            within = samples[(start <= samples) & (samples < end)]
            found[within - start] = np.searchsorted(self._cuts, value, "right")
        return found


class TailBins:
    """Of one feature: ever wider bins from each end inwards, and one for all that lies between."""

    def __init__(self, column: Array, values: Array, counts: Array) -> None:
        ends, total = np.cumsum(counts), len(column)
        widest = max(total / MOST_BINS, min(total / 4, 100), FEWEST_EXTREMES)
        steps = np.arange(np.log(widest / FEWEST_EXTREMES) // np.log(TAIL_GROWTH) + 1)
        sizes = FEWEST_EXTREMES * TAIL_GROWTH**steps
        low, high = np.searchsorted(ends, sizes), np.searchsorted(ends, total - sizes, "right") - 1
        last = np.union1d(low, high)
        self._column, self._cuts = column, values[last[(last >= 0) & (last < len(ends) - 1)] + 1]

    def __len__(self) -> int:
        return len(self._cuts) + 1

    def of_samples(self, start: int, end: int) -> Array:
        return _binned(self._column[start:end], self._cuts)


def _binned(values: Array, cuts: Array) -> Array:
    """There are few cuts, and a comparison with each is quicker than a search among them."""
    return np.asarray((np.ascontiguousarray(values) >= cuts[:, None]).sum(axis=0, dtype=np.uint8))


def histogram(column: Array) -> tuple[Array, Array]:
    """The distinct values, ascending, and their counts."""
    if column.dtype not in (np.uint8, np.uint16):
        return np.unique(column, return_counts=True)
    counts = np.zeros(int(column.max()) + 1, np.int64)
    for rows in chunks(len(column), rows=1 << 16):
        counts += np.bincount(column[rows], minlength=len(counts))
    values = np.flatnonzero(counts)
    return values.astype(column.dtype), counts[values]


def cut_points(values: Array, counts: Array, least: int) -> Array:
    """The first value of each bin but the lowest; every bin holds `least` samples or more.

    `values` are distinct and ascending. A value that is frequent gets a bin of its own, and so do
    both tails, where a rare event shows.
    """
    ends = np.cumsum(counts)
    total = int(ends[-1])
    at_quantiles = np.searchsorted(ends, np.arange(1, MOST_BINS) * total / MOST_BINS)
    frequent = at_quantiles[counts[at_quantiles] >= least]
    tail = max(least, total // 100)
    tails = [np.searchsorted(ends, tail), np.searchsorted(ends, total - tail, "right") - 1]
    cuts, taken = [], 0
    for last in np.unique(np.concatenate([at_quantiles, frequent - 1, tails])):
        if 0 <= last < len(ends) and ends[last] - taken >= least and total - ends[last] >= least:
            cuts.append(values[last + 1])
            taken = ends[last]
    return np.array(cuts, values.dtype)
