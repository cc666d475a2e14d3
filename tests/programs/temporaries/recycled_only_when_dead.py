"""A loop uses an array's memory again only if nothing else still holds the array."""

import gc

import numpy as np
from numba import njit
from numba.core.runtime import rtsys


@njit
def decay(y, steps):
    for _ in range(steps):
        y = 0.5 * y + 1
    return y


@njit
def snapshots(y, steps):
    """Some of the states live on, as views."""
    early, late = y[1:], y[1:]
    for i in range(steps):
        y = 0.5 * y + i
        if i == 1:
            early = y[1:]
        if i % 3 == 0:
            late = y[1:]
    return early, late, y


@njit
def growing(y, steps):
    for i in range(steps):
        y = np.full(len(y) + i % 2, y[-1] + 1)
    return y


@njit
def interrupted(y, steps):
    for i in range(steps):
        y = y + 1
        if i == 5:
            raise ValueError("enough")
    return y


def live_objects():
    gc.collect()
    stats = rtsys.get_allocation_stats()
    return stats.mi_alloc - stats.mi_free


def compare(size):
    for function in (decay, snapshots, growing):
        start = np.arange(size, dtype=np.float64)
        # The second argument is an earlier result, which Numba allocated and Python still holds.
        for argument in (start, decay(start, 3)):
            before = argument.copy()
            ours, plain = function(argument, 9), function.py_func(argument, 9)
            assert np.array_equal(np.hstack(ours), np.hstack(plain)), (function, size)
            assert np.array_equal(argument, before), (function, size)
    try:
        interrupted(np.zeros(size), 9)
    except ValueError:
        return
    raise AssertionError("no ValueError")


compare(2)
at_start = live_objects()
for size in (2, 100, 1024, 1025):
    compare(size)
assert live_objects() == at_start
