"""Whatever is counted as allocated is counted as freed, on both sides of the stack's threshold."""

import numpy as np
from numba import njit
from numba.core.runtime import rtsys


@njit
def halved(a):
    return a / 2


@njit
def one_at_a_time(a):
    total = 0.0
    for i in range(5):
        total += (a + i)[-1]
    return total


@njit
def carried(a):
    previous, state = a.copy(), a.copy()
    for _ in range(5):
        previous, state = state, halved(state + previous)
    return state[0]


@njit
def growing(a):
    state = a[:1].copy()
    while len(state) < len(a):
        state = np.ones(2 * len(state)) * state[-1]
    return len(state)


@njit
def sometimes_returned(a):
    b = halved(a)
    return b if len(a) % 2 else a[1:]


@njit
def from_literals(a):
    return np.array([[a[0], 2.0], [3.0, a[-1]]])[1, len(a) % 2] + len("ab" * len(a) + "c")


def live():
    stats = rtsys.get_allocation_stats()
    return stats.alloc - stats.free, stats.mi_alloc - stats.mi_free


before = live()
for case in (one_at_a_time, carried, growing, sometimes_returned, from_literals):
    for n in (1, 2, 3, 31, 32, 33, 63, 64, 65, 128, 129, 1000, 100_000):
        np.testing.assert_equal(case(np.ones(n)), case.py_func(np.ones(n)))
        assert live() == before, (case.__name__, n)
