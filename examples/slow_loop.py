"""A loop that allocates on every turn, and the same loop rewritten as its profile advises."""

import timeit
from functools import partial

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.float64]


@njit
def slow(heat: Array, steps: int) -> Array:
    heat = heat.copy()
    for _ in range(steps):
        change = np.diff(heat, 2)
        heat[1:-1] += 0.25 * change
    return heat


@njit
def fast(heat: Array, steps: int) -> Array:
    heat = heat.copy()
    change = np.empty(len(heat) - 2)
    for _ in range(steps):
        for i in range(len(change)):
            change[i] = (heat[i + 2] - heat[i + 1]) - (heat[i + 1] - heat[i])
        for i in range(len(change)):
            heat[i + 1] += 0.25 * change[i]
    return heat


if __name__ == "__main__":
    rod = np.random.default_rng(0).random(2000)
    assert (slow(rod, 1000) == fast(rod, 1000)).all()
    for function in (slow, fast):
        seconds = min(timeit.repeat(partial(function, rod, 1000), number=1, repeat=19))
        print(f"{function.__name__}: {1000 * seconds:.2f} ms")
