"""A large array is freed before its successor is made, with a small temporary in between."""

import tracemalloc

import numpy as np
from numba import float64, njit
from numba.experimental import jitclass

LARGE = 4_000_000


@jitclass([("cells", float64[::1])])
class Grid:
    def __init__(self, n):
        self.cells = np.ones(n)


@njit
def refill(n, grid, nothing):
    total = 0.0
    for i in range(3):
        grid.cells = nothing
        small = np.empty(3)
        small[0], small[1], small[2] = total, i, 2
        grid.cells = np.ones(n)
        total += small[i] + grid.cells[0]
    return total


nothing, grid = np.zeros(1), Grid(2)
refill(5, grid, nothing)
tracemalloc.start()
refill(LARGE, grid, nothing)
arrays_at_once = tracemalloc.get_traced_memory()[1] / (8 * LARGE)
assert 1 <= arrays_at_once < 1.5, arrays_at_once
