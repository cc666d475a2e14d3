"""Stock ignores an exception that follows a caught `raise`, and then uses a null result."""

import numpy as np
from numba import njit

from support.balance import check


@njit
def made(n):
    if n % 3 == 0:
        raise KeyError("a multiple of three")
    return np.ones(n)


@njit
def total(n):
    found = 0.0
    for turn in range(n):
        try:
            if turn % 2:
                raise ValueError("odd")
            found += made(turn)[0] if turn > 3 else 0
        except Exception:
            found += 10
    return found + made(n).sum()


@njit
def outcome(n):
    try:
        return total(n)
    except Exception:
        return -1.0


check(outcome, (1, 2, 3, 6), {1: 1, 2: 12, 3: -1, 6: -1}.get)
