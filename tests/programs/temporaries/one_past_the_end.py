"""Numba checks no bounds, and its heap block has 48 spare bytes or more, so an off-by-one works."""

import numpy as np
from numba import njit


@njit
def copies(x):
    a, b = np.zeros(4), np.zeros(4)
    for i in range(len(x)):
        a[i] = x[i]
    for i in range(len(x)):
        b[i] = 2 * x[i]
    total = 0.0
    for i in range(len(x)):
        total += a[i] + b[i]
    return total


@njit
def histograms(x, bins):
    """A value of exactly 1 lands one past the last bin."""
    low, high = np.zeros(bins, np.int64), np.zeros(bins, np.int64)
    for value in x:
        low[int(value * bins)] += 1
        high[int(value * bins)] += 1
    return low.sum(), high.sum()


results = copies(np.arange(1.0, 6.0)), histograms(np.array([0.0, 0.5, 1.0]), 64)
assert results == (45, (2, 2)), results
