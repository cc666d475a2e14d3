"""Numba checks no bounds, and a stray read of the heap is harmless if its weight is 0."""

import numpy as np
from numba import njit


@njit
def past_a_large_table(x):
    table = np.empty(32)
    for i in range(32):
        table[i] = x * i
    position = 31.0
    i = int(position)
    share = position - i
    return table[i] * (1 - share) + table[i + 1] * share


@njit
def past_a_table_of_any_size(x, n):
    table = np.empty(n)
    for i in range(n):
        table[i] = x * i
    return table[n - 1] + 0.0 * table[n]


@njit
def before_the_start(x):
    a = np.zeros(3)
    a[0] = x
    return a[0] + 0.0 * a[-4]


assert past_a_large_table(2.0) == 62
assert before_the_start(2.0) == 2
assert all(past_a_table_of_any_size(2.0, n) == 2 * (n - 1) for n in range(1, 67))
