"""Elimination down the columns of a C-ordered matrix.

Every operand is strided, so this must only not get slower.
"""

import numpy as np
from numba import njit


@njit
def sweep(start, rounds):
    a = start.copy()
    for _ in range(rounds):
        for j in range(1, a.shape[1]):
            a[:, j] = 0.5 * a[:, j] + 0.25 * a[:, j - 1] + 0.25 * a[::-1, 0]
    return round(a.sum(), 6)


def make():
    return sweep, (np.random.default_rng(5).random((150, 150)), 300)
