"""Strict code makes or tests for infinities and NaNs, and a `fastmath` helper works on them."""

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


values = np.array([1.0, np.inf, np.nan])
got = finite_ones(values, 2.0), missing_ones(values, 2.0), within_limits(5.0)
assert got == (1, 1, 2), got
