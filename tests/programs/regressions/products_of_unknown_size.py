"""Products without a sign, whose size shows only at run time, are Python's while they fit."""

import numpy as np
from numba import njit


def shares(a, b):
    return [divmod(a[i] * b[i], 1000000007) for i in range(len(a)) if a[i] > 0 and b[i] > 0]


def pyramids():
    return [i * (i + 1) * (2 * i + 1) // 6 for i in range(2000000, 2000100)]


def thousands(a, b):
    return (a**2 + b**2) // 1000


large = [4 * 10**9, 5]
assert njit(shares)(np.array(large), np.array(large)) == shares(large, large)
assert njit(pyramids)() == pyramids()
assert njit(thousands)(3 * 10**9, 2 * 10**9) == thousands(3 * 10**9, 2 * 10**9)


@njit
def slot(key):
    return key * 2654435761 % 1009


@njit
def slots_agree(keys):
    """Stock does not know that a remainder has no sign, so both wrap."""
    return sum([slot(key % 4294967291) == slot(key) for key in keys])


assert slots_agree(np.arange(4 * 10**9, 4 * 10**9 + 50)) == 50
