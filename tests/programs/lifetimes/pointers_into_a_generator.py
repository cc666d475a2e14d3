"""A record or an address outlives the generator that held its array, since stock leaks that."""

import ctypes

import numpy as np
from numba import njit

POINT = np.dtype([("x", np.int64), ("y", np.int64)])


@njit
def table(n):
    return np.full(2 * n, 7).view(POINT)


@njit
def each(points):
    for point in points:  # noqa: UP028 (Numba has no `yield from`)
        yield point


@njit
def last_of(n):
    for point in each(table(n)):
        last = point
    return last.x


@njit
def batches(n):
    for _ in range(2):
        yield np.full(n, 7)


@njit
def address_of(a):
    return a.ctypes.data


@njit
def last_address(n):
    address = np.uintp(0)
    for batch in batches(n):
        address = address_of(batch)
    return address


@njit
def abscissas(points):
    for i in range(len(points)):
        yield points[i].x


@njit
def total(points):
    found = 0
    for x in abscissas(points):
        found += x
    return found


@njit
def refuse(points):
    raise ValueError("refused", points)


@njit
def refused(points):
    try:
        refuse(points)
    except Exception:
        return 1
    return 0


@njit
def zipped(points):
    for _ in zip([points, points], range(1)):  # noqa: B905 (Numba has none)
        pass
    return 0


@njit
def first_after(helper, n):
    """Only the helper's leak keeps the array alive."""
    points = table(n)
    helper(points)
    return points[0]


assert [first_after(helper, 500)["x"] for helper in (total, refused, zipped)] == [7] * 3
assert last_of(500) == 7
assert ctypes.c_int64.from_address(last_address(500)).value == 7
