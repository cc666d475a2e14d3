"""A loop that allocates on every turn, and the same loop rewritten as its profile advises."""

import timeit
from functools import partial

import numpy as np
from numba import njit
from numpy.typing import NDArray

Point = NDArray[np.float64]


@njit
def slow(start: Point, steps: int) -> Point:
    path = [start]
    for step in range(steps):
        path.append(0.99 * path[step] + 0.01)
    return path[steps // 2]


@njit
def fast(start: Point, steps: int) -> Point:
    path = np.empty((steps + 1, len(start)))
    path[0] = start
    for step in range(steps):
        for axis in range(len(start)):
            path[step + 1, axis] = 0.99 * path[step, axis] + 0.01
    return path[steps // 2]


if __name__ == "__main__":
    origin = np.zeros(3)
    assert (slow(origin, 1000) == fast(origin, 1000)).all()
    for function in (slow, fast):
        seconds = min(timeit.repeat(partial(function, origin, 1000), number=1000, repeat=25))
        print(f"{function.__name__}: {1000 * seconds:.1f} µs")
