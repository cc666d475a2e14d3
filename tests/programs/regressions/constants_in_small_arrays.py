"""The heap hides these constants from LLVM, which would fold them to poison."""

import numpy as np
from numba import njit


@njit
def wrapped_colour(shade):
    colour = (np.array([1.2, 0.5, 0.25]) * 250.0).astype(np.uint8)
    return colour[0] + colour[1] + colour[2] + shade


@njit
def rotated(x, by):
    return (x << by) | (x >> (np.uint64(64) - by))


@njit
def mixed(x):
    total = np.uint64(0)
    for by in np.arange(3).astype(np.uint64) * np.uint64(8):
        total += rotated(x, by)
    return total


@njit
def doubled_as_integer(x):
    return (np.array([x, x + 1.0]) * 2.0).astype(np.int64)[0]


@njit
def too_large():
    return doubled_as_integer(1e30)


@njit
def brighter(level):
    return np.uint8(level * 1.5)


@njit
def brighter_sum():
    return brighter(np.cumsum(np.array([100, 100, 2]))[1])


assert too_large() == doubled_as_integer(1e30)
assert brighter_sum() == 44
assert wrapped_colour(1) == 44 + 125 + 62 + 1, wrapped_colour(1)
assert mixed(np.uint64(5)) == 5 + (5 << 8) + (5 << 16), mixed(np.uint64(5))
