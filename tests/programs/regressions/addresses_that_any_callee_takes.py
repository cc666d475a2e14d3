"""An array that stock leaks stays alive, whichever kind of callee has taken its address."""

import ctypes

import numpy as np
from numba import int64, njit, prange, types
from numba.experimental import jitclass
from numba.extending import intrinsic, overload, register_jitable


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


@njit(parallel=True)
def parallel(a):
    found = np.zeros(1, np.uintp)
    for i in prange(1):
        found[i] = a.ctypes.data
    return found[0]


@intrinsic
def by_hand(_, a):
    def lower(context, builder, signature, arguments):
        data = context.make_array(a)(context, builder, arguments[0]).data
        return builder.ptrtoint(data, context.get_value_type(types.uintp))

    return types.uintp(a), lower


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


@njit(types.uintp(types.FunctionType(types.uintp(int64[::1])), int64))
def by_a_first_class_function(helper, n):
    address = np.uintp(0)
    for batch in batches(n):
        address = helper(batch)
    return address


@njit
def fail(n):
    if n:
        raise ValueError("too many")


@njit
def note_and_fail(addresses, n):
    held = np.full(n, 7)
    addresses[0] = parallel(held)
    fail(n)
    return held


@njit
def held_during_a_raise(n):
    addresses = np.zeros(1, np.uintp)
    try:
        note_and_fail(addresses, n)
    except Exception:
        return addresses[0]
    return np.uintp(0)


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


# Callees are noted by line, so one that exposes covers for those after it. The hardest come first.
takers = [
    *map(last_address_by, (by_hand, parallel, cached, jitable, overloaded)),
    lambda n: by_a_first_class_function(cached, n),
]
others = (by_an_operator, of_a_raised_array, held_during_a_raise, of_a_cleared_item)
for function in (*takers, *others):
    assert ctypes.c_int64.from_address(function(500)).value == 7, function
