"""Choose the most valuable cargo for a hold: the knapsack table, one shifted row at a time."""

import numpy as np
from numba import njit


@njit
def load(weights, values, capacity):
    best = np.zeros(capacity + 1, np.int64)
    taken = np.zeros((len(weights), capacity + 1), np.bool_)
    for item, weight in enumerate(weights):
        with_item = best[:-weight] + values[item]
        taken[item, weight:] = with_item > best[weight:]
        best[weight:] = np.maximum(best[weight:], with_item)
    room, count = capacity, 0
    for item in range(len(weights) - 1, -1, -1):
        if taken[item, room]:
            room -= weights[item]
            count += 1
    return best[-1], count


def make():
    rng = np.random.default_rng(17)
    return load, (rng.integers(5, 200, 600), rng.integers(10, 1000, 600), 10_000)
