"""An array that stock leaks stays alive, whichever kind of callee has taken its address."""

import ctypes

import numpy as np
from numba import int64, njit
from numba.experimental import jitclass
from numba.extending import overload, register_jitable


@jitclass([("last", int64[::1])])
class Table:
    def __init__(self):
        self.last = np.zeros(1, np.int64)

    def add(self, a):
        self.last[0] = a.ctypes.data

    def __setitem__(self, at, a):
        self.last[at] = a.ctypes.data


@njit(cache=True)
def cached(a):
    return a.ctypes.data


@register_jitable
def jitable(a):
    return a.ctypes.data


def overloaded(a):
    pass


@overload(overloaded, inline="always")
def _(a):
    return lambda a: jitable(a)


@njit
def batches(n):
    for _ in range(2):
        yield np.full(n, 7)


def last_address_by(helper):
    @njit
    def last_address(n):
        address = np.uintp(0)
        for batch in batches(n):
            address = helper(batch)
        return address

    return last_address


@njit
def by_an_operator(n):
    table = Table()
    for batch in batches(n):
        table[0] = batch
    return table.last[0]


@njit
def refuse(table, n):
    refused = np.full(n, 7)
    table.add(refused)
    raise ValueError("refused", refused)


@njit
def of_a_raised_array(n):
    table = Table()
    try:
        refuse(table, n)
    except Exception:
        return table.last[0]
    return 0


@njit
def of_a_cleared_item(n):
    table, items = Table(), [np.full(n, 7)]
    table.add(items[0])
    items.clear()
    return table.last[0]


takers = map(last_address_by, (cached, jitable, overloaded))
for function in (*takers, by_an_operator, of_a_raised_array, of_a_cleared_item):
    assert ctypes.c_int64.from_address(function(500)).value == 7, function
