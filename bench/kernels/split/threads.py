"""In a prange, three lines take the sine of 1, 3 and 6 times as many numbers."""

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def waves(x, rows):
    total = 0.0
    for _ in prange(rows):
        a = b = c = 0.0
        for i in range(len(x)):
            a += np.sin(x[i])  # 1
        for i in range(3 * len(x)):
            b += np.sin(x[i % 1024])  # 3
        for i in range(6 * len(x)):
            c += np.sin(x[i % 1024])  # 6
        total += a + b + c
    return total


def make():
    return waves, (np.linspace(1, 2, 1024), 4000)
