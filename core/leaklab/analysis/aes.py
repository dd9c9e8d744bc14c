"""The first-round attack on table AES. A 64-byte line holds 16 entries, so it reveals the high
four bits of each key byte: 64 in all."""

import numpy as np

from leaklab.analysis.arrays import Array, Labels
from leaklab.analysis.keys import summarise_keys
from leaklab.result import Key
from leaklab.seeds import Seed

BITS = 64
LINES = np.arange(16)
STEPS_PER_DOUBLING = 2
FIRST_STEP = 10


def labels(plaintexts: Array, key: Array) -> Labels:
    """Each byte's table line; and for each line, whether any of its table's four bytes chose it."""
    lines = (plaintexts ^ key) >> 4
    found = {f"the table line of byte {byte}": lines[:, byte] for byte in range(16)}
    for table in range(4):
        for line in range(16):
            used = (lines[:, table::4] == line).any(axis=1).astype(np.uint8)
            found[f"the first round's use of line {line} of table {table}"] = used
    return found


def guess_means(plaintexts: Array, values: Array, byte: int) -> Array:
    """For each guess at a key byte's high bits, the mean value at the line that it predicts.

    `values` has a row for each sample and a column for each line of the four tables.
    """
    table = values[:, 16 * (byte % 4) : 16 * (byte % 4 + 1)]
    high = plaintexts[:, byte] >> 4
    sums = np.array([table[high == value].sum(axis=0) for value in LINES])
    return np.array([sums[LINES, LINES ^ guess].sum() / len(plaintexts) for guess in LINES])


def guess_key(plaintexts: Array, activity: Array, seed: Seed) -> Array:
    """The high bits of each key byte, from nothing but what the attacker has.

    Later rounds touch most lines, so the evidence is in the rare sample where a line was quiet.
    Scoring by the logarithm of each value's rank gives that sample its weight.
    """
    scores = np.empty(activity.shape, np.int32)
    for line, column in enumerate(activity.T):
        share_at_most = np.cumsum(np.bincount(column)) / len(column)
        weights = 1024 * np.log(np.maximum(share_at_most, 1 / len(column)))
        scores[:, line] = np.rint(weights - weights[column].mean())[column]
    # A tie goes to chance; always taking the first guess would favour keys with many zeros.
    luck = seed.rows(16, 16)
    return np.array(
        [np.lexsort((luck[byte], guess_means(plaintexts, scores, byte)))[-1] for byte in range(16)]
    )


def recover(runs: list[tuple[Array, Array, Array]], seed: Seed) -> Key:
    """Scores the guesses. Each run is its plaintexts, its activity by table line, and its key."""
    samples = len(runs[0][0])
    steps = [samples]
    while (fewer := round(samples / 2 ** (len(steps) / STEPS_PER_DOUBLING))) >= FIRST_STEP:
        steps.insert(0, fewer)

    correct = np.empty((len(runs), len(steps)), int)
    for index, (plaintexts, activity, key) in enumerate(runs):
        for step, count in enumerate(steps):
            guess = guess_key(plaintexts[:count], activity[:count], seed.child(index))
            correct[index, step] = BITS - np.bitwise_count(guess ^ (key >> 4)).sum()
    return summarise_keys(BITS, correct, steps)
