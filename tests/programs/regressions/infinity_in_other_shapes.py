"""As int_of_infinity.py, with the infinity brought in by other ways than a constant argument."""

import math

import numpy as np
from numba import njit

LIMITS = np.array([3.0, np.inf])


@njit
def histogram(values, limit):
    counts, top = np.zeros(8), int(limit)
    if top < 0 or top > 7:
        top = 7
    for value in values:
        counts[min(int(value), top)] += 1
    return counts / counts.sum()


@njit
def no_limit():
    return math.inf


@njit
def default_limits():
    return np.array([0.0, np.inf])


@njit
def from_a_call(values):
    return histogram(values, no_limit())[7]


@njit
def from_a_new_array(values):
    return histogram(values, default_limits()[1])[7]


@njit
def from_a_global(values):
    return histogram(values, LIMITS[1])[7]


@njit
def from_a_choice(values):
    return histogram(values, np.inf if len(values) > 10 else 3.0)[7]


@njit
def from_the_largest_float(values):
    return histogram(values, np.finfo(np.float64).max)[7]


@njit
def with_a_limit(values, limit):
    return histogram(values, limit)[7]


@njit
def from_two_calls_up(values):
    return with_a_limit(values, np.inf)


@njit
def with_a_default(values, limit=np.inf):
    return histogram(values, limit)[7]


@njit
def with_a_range(values, bounds):
    return histogram(values, bounds[1])[7]


@njit
def from_a_tuple(values):
    return with_a_range(values, (0.0, np.inf))


for share_of_last in (
    from_a_call,
    from_a_new_array,
    from_a_global,
    from_a_choice,
    from_the_largest_float,
    from_two_calls_up,
    with_a_default,
    from_a_tuple,
):
    got = share_of_last(np.arange(100) * 0.1)
    assert got == 0.3, (share_of_last.__name__, got)
