"""A stray read has no weight, and its offset becomes a constant only in a caller."""

import numpy as np
from numba import njit


@njit
def blend(x, i, share):
    table = np.empty(3)
    table[0], table[1], table[2] = x, 2 * x, 3 * x
    return table[2] + table[i] * share


@njit
def past_the_end(x):
    return blend(x, np.int64(13), 0.0)


@njit
def before_the_start(x):
    return blend(x, np.int64(-4), 0.0)


assert (past_the_end(2.0), before_the_start(2.0)) == (6, 6)
