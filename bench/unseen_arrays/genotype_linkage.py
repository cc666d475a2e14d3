"""Filter genetic markers by missing calls and frequency, then drop those linked to a neighbour.

A marker is a column of a Fortran-ordered matrix, with -1 for a missing call.
"""

import numpy as np
from numba import njit


@njit
def thin(calls, window):
    known = calls >= 0
    counts = known.sum(axis=0)
    frequency = (calls * known).sum(axis=0) / (2 * counts)
    keep = (counts > 0.95 * len(calls)) & (np.minimum(frequency, 1 - frequency) > 0.05)
    for j in range(calls.shape[1]):
        if not keep[j]:
            continue
        x = np.where(known[:, j], calls[:, j] - 2 * frequency[j], 0.0)
        for k in range(j + 1, min(j + window, calls.shape[1])):
            y = np.where(known[:, k], calls[:, k] - 2 * frequency[k], 0.0)
            if np.sum(x * y) ** 2 > 0.5 * np.sum(x * x) * np.sum(y * y):
                keep[k] = False
    return keep.sum(), round(frequency[keep].mean(), 9)


def make():
    rng = np.random.default_rng(15)
    calls = rng.binomial(2, rng.uniform(0.02, 0.5, 900), (1200, 900)).astype(np.int8)
    calls[:, 1::5] = calls[:, ::5]
    calls[rng.random(calls.shape) < 0.03] = -1
    return thin, (np.asfortranarray(calls), 6)
