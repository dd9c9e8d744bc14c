"""Quantile bins, chosen without looking at any label."""

import numpy as np

from leaklab.analysis.arrays import Array

MOST_BINS = 16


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
