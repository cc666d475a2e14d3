"""Memory that nothing counts outlives its function, because an exception leaks its array."""

import ctypes

import numpy as np
from numba import njit, types
from numba.typed import List

ROW = np.dtype([("id", np.float64), ("v", np.float64, (3,))])
ROWS = np.full(100, 7.0).view(ROW)


@njit
def limit(n):
    if n > 10:
        raise ValueError("too large")


@njit
def address_of(a):
    return a.ctypes.data


@njit
def raw_address(out, n):
    a = np.full(n, 7.0)
    out[0] = address_of(a)
    limit(n)
    return a


@njit
def field_of_a_view(kept, n):
    a = np.full(n, 7.0)
    kept.append(a.view(ROW)[5].v[:])
    limit(n)
    return a


@njit
def field_of_a_global(kept, n):
    rows = ROWS.copy()
    kept.append(rows[5].v[:])
    limit(n)
    return len(rows)


@njit
def item_of_nditer(kept, n):
    a = np.full(n, 7.0)
    for item in np.nditer(a):
        kept.append(item)
    limit(n)
    return a


def after_raising(function, kept):
    try:
        function(kept, 100)
    except ValueError:
        return kept[0]
    raise AssertionError("it did not raise")


assert (
    ctypes.c_double.from_address(int(after_raising(raw_address, np.zeros(1, np.intp)))).value == 7
)
for function, dimensions in ((field_of_a_view, 1), (field_of_a_global, 1), (item_of_nditer, 0)):
    view = after_raising(
        function, List.empty_list(types.Array(types.float64, dimensions, "A", aligned=False))
    )
    assert (view == 7).all(), (function.__name__, view)
