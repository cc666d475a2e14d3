"""An exception holds a record, or a view of its field, by address alone. Its array must leak."""

import numpy as np
from numba import from_dtype, njit, types
from numba.typed import List

ROW = np.dtype([("x", "f8"), ("v", "f8", (3,))])
CHECK = types.float64(from_dtype(ROW))


@njit
def table(n):
    rows = np.zeros(n, ROW)
    for i in range(n):
        rows[i].x = 5.0
        rows[i].v[:] = 7.0
    return rows


@njit
def check_field(v):
    if v[0] > 0:
        raise ValueError(v)
    return 1.0


@njit(CHECK)
def check_row(row):
    if row.x > 0:
        raise ValueError(row)
    return 1.0


@njit
def by_field(n):
    rows = table(n)
    return check_field(rows[0].v[:]) + rows[1].x


@njit(types.float64(types.FunctionType(CHECK), types.int64))
def by_pointer(check, n):
    rows = table(n)
    return check(rows[0]) + rows[1].x


@njit(types.float64(types.float64[::1]))
def check_as_row(numbers):
    if numbers[0] > 0:
        raise ValueError(numbers.view(ROW)[0])
    return 1.0


@njit(types.float64(types.FunctionType(types.float64(types.float64[::1])), types.int64))
def by_pointer_without_records(check, n):
    numbers = np.full(4 * n, 5.0)
    return check(numbers) + numbers[1]


@njit
def check_size(n):
    if n > 10:
        raise ValueError("too large")


@njit
def by_list(out, n):
    rows = table(n)
    out.append(rows[0].v[:])
    check_size(n)
    return rows


def raised(function, *arguments):
    try:
        function(*arguments)
    except ValueError as error:
        return error.args[0]


for n in (100, 2_000_000):
    assert raised(by_field, n).sum() == 21
    assert raised(by_pointer, check_row, n)["x"] == 5
    assert raised(by_pointer_without_records, check_as_row, n)["x"] == 5
    views = List([np.ones(3)])
    assert raised(by_list, views, n) == "too large"
    assert views[1].sum() == 21
