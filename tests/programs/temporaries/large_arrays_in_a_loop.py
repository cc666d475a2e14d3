"""A loop's large arrays share a few blocks, but only dead ones, and none outlasts the call."""

import os

import numpy as np
from numba import njit
from numba.core.runtime import rtsys

SIZE = 5000


@njit
def relax(y, steps):
    for _ in range(steps):
        slope = y[1:] - y[:-1]
        bend = slope[1:] - slope[:-1]
        y[1:-1] += 0.1 * bend
    return y


@njit
def keep_some(y, steps):
    kept = [y[1:]]
    for i in range(steps):
        shorter = y[i % 3 :] * 2
        y = y + shorter[0]
        if i % 4 == 0:
            kept.append(y[1:])
    return kept


@njit
def shrink_and_fail(y, steps):
    for i in range(steps):
        wider = y * 3 + i
        y = wider[: len(y) * 3 // 4] - 1
        if len(y) < 500:
            raise ValueError("too short")
    return y


def counted(function, steps):
    """The result, and how many arrays the call allocated."""
    before = rtsys.get_allocation_stats().alloc
    result = function(np.arange(SIZE) ** 0.5, steps)
    return result, rtsys.get_allocation_stats().alloc - before


def alive():
    stats = rtsys.get_allocation_stats()
    return stats.alloc - stats.free


for function, steps in [(relax, 30), (keep_some, 30), (shrink_and_fail, 6)]:
    function(np.ones(SIZE), steps)
    before = alive()
    ours, expected = counted(function, steps)[0], counted(function.py_func, steps)[0]
    assert np.array_equal(ours, expected), function
    del ours
    assert alive() == before, function

# A result's block has exactly its size.
assert memoryview(counted(shrink_and_fail, 3)[0].base).nbytes == SIZE * 27 // 64 * 8

if os.environ.get("REFPRUNE_MODE", "flow") == "flow":
    assert counted(relax, 100)[1] == counted(relax, 10)[1]
    before = alive()
    try:
        counted(shrink_and_fail, 30)
    except ValueError:
        assert alive() == before
    else:
        raise AssertionError("it did not raise")
