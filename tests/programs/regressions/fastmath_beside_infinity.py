"""Under `fastmath` infinities and NaNs are undefined, but on stock these work."""

import numpy as np
from numba import njit


@njit(fastmath=True)
def scaled(v, by):
    result = np.empty(3)
    for i in range(3):
        result[i] = v[i] * by
    return result


@njit
def finite_ones(v, by):
    count = 0
    for x in scaled(v, by):
        count += np.isfinite(x)
    return count


@njit
def missing_ones(v, by):
    return np.isnan(scaled(v, by)).sum()


@njit
def within_limits(x):
    limits = scaled(np.array([1.0, 3.0, np.inf]), 2.0)
    return (x < limits).sum()


@njit(fastmath=True)
def likeliest(x):
    return np.argmax(np.log(np.array([0.0, 0.4, 0.6])) - (x - np.arange(3.0)) ** 2)


@njit(fastmath=True, error_model="numpy")
def exit_from_box(origin):
    inverse = 1 / np.array([1.0, 0.0, 0.0])
    return np.maximum((-1 - origin) * inverse, (1 - origin) * inverse).min()


assert likeliest(1.2) == 1
assert exit_from_box(np.array([-3.0, 0.2, 0.1])) == 4.0
values = np.array([1.0, np.inf, np.nan])
got = finite_ones(values, 2.0), missing_ones(values, 2.0), within_limits(5.0)
assert got == (1, 1, 2), got


@njit(fastmath=True)
def nearest(x):
    distances = np.full(4, np.inf, np.float32)
    distances[0] = x
    return np.argmin(distances / x), (distances / x)[1]


assert nearest(np.float32(2)) == (0, np.inf)
