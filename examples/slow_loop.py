"""A loop whose refops must stay, and the same loop rewritten so that they can go."""

import timeit
from functools import partial

import numpy as np
from numba import njit, typed
from numpy.typing import NDArray

Row = NDArray[np.float64]


@njit
def slow(rows: list[Row]) -> Row:
    latest = typed.List([rows[0]])
    for row in rows:
        if row[0] > 0.1:
            latest[0] = row
    return latest[0]


@njit
def fast(rows: list[Row]) -> Row:
    latest = 0
    for i, row in enumerate(rows):
        if row[0] > 0.1:
            latest = i
    return rows[latest]


if __name__ == "__main__":
    rows = typed.List(np.random.default_rng(0).random((100_000, 2)))
    assert (slow(rows) == fast(rows)).all()
    for function in (slow, fast):
        seconds = min(timeit.repeat(partial(function, rows), number=1, repeat=20))
        print(f"{function.__name__}: {1000 * seconds:.2f} ms")
