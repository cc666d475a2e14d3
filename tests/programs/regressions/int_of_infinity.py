"""A helper converts its limit to an integer and checks the range. The caller passes infinity."""

import numpy as np
from numba import njit


@njit
def histogram(values, limit):
    counts, top = np.zeros(8), int(limit)
    if top < 0 or top > 7:
        top = 7
    for value in values:
        counts[min(int(value), top)] += 1
    return counts / counts.sum()


@njit
def share_of_last(values):
    return histogram(values, np.inf)[7]


got = share_of_last(np.arange(100) * 0.1)
assert got == 0.3, got
