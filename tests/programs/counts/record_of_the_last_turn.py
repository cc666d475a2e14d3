"""A record is read after its array has died. On stock, the next array gets the other block."""

import numpy as np
from numba import njit

POINT = np.dtype([("x", "f8"), ("y", "f8")])


@njit
def travelled(n, steps, start):
    previous, total = start[0], 0.0
    for step in range(1, steps):
        points = np.zeros(n, POINT)
        for i in range(n):
            points[i].x = step * step + i
        total += points[n // 2].x - previous.x
        weights = np.ones(2 * n)
        previous = points[n // 2]
        for i in range(2 * n):
            total += weights[i]
    return total


start = np.zeros(1, POINT)
ones, others = njit(lambda n: np.ones(n)), []
travelled(1, 1, start)
for n in (4, 40, 50):
    # Among other free blocks of this size, stock's luck would depend on how many there are.
    others += [ones(2 * n) for _ in range(1000)]
    got, want = travelled(n, 6, start), 25 + n // 2 + 5 * 2 * n
    assert got == want, (n, got, want)
