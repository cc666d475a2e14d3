"""A view without a MemInfo outlives its array's function, because an exception leaks the array."""

import numpy as np
from numba import njit, prange
from numba.typed import List


@njit
def check(item):
    if item.item() < 0:
        raise ValueError("negative", item)


@njit
def validate(a):
    for item in np.nditer(a - 10):
        check(item)


@njit
def limit(n):
    if n > 10:
        raise ValueError("too large")


@njit(parallel=True)
def fill(rows, n):
    table = np.full((2, n), 7.0)
    for i in prange(2):
        rows[np.int64(i)] = table[i]
    limit(n)
    return table


seen, rows = [], List([np.zeros(1), np.zeros(1)])
for function, arguments in ((validate, [np.arange(100.0)]), (fill, [rows, 100])):
    try:
        function(*arguments)
    except ValueError as error:
        seen.append(error.args[-1])
assert seen == [-10, "too large"], seen
assert rows[0].sum() == 700
