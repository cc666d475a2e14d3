"""Where an error path's leak is all that keeps a program right, it stays."""

import numpy as np
from numba import njit

POINT = np.dtype([("x", np.float64), ("y", np.float64)])


def raised(kind, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        return error.args
    raise AssertionError(f"no {kind.__name__}")


@njit
def check(point):
    if point.x > 0:
        raise ValueError("outside", point)


@njit
def check_copy(points):
    copied = points.copy()
    check(copied[100])
    return copied.size


# The exception points into the caller's array, and holds no reference to it.
points = np.zeros(1000, POINT)
points[100] = (3, 4)
assert raised(ValueError, check_copy, points)[1].item() == (3, 4)


@njit
def repeat(items, times):
    items *= times


@njit
def repeated(times):
    items = [np.ones(3)]
    repeat(items, times)
    return len(items)


# A list that fails to grow has lost its storage, which its destructor would read.
assert repeated(1) == 1
raised(MemoryError, repeated, 2**50)


@njit
def growing(n):
    kept = np.full(1000, 7.0)
    for i in range(n):
        if i == 1:
            raise ValueError("odd")
        yield kept[i]


# What a generator holds belongs to its state.
steps = growing(3)
assert next(steps) == 7
raised(ValueError, next, steps)
del steps
