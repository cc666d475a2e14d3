"""What a handler or a generator does on an error path is no reason to leak anything else."""

import numpy as np
from numba import njit

from support.balance import leaked_by

OUT = np.zeros(1, np.uintp)


@njit
def limit(a):
    if len(a) > 10:
        raise ValueError("too large")


@njit
def rows(n):
    kept = np.ones(n)
    for _ in range(2):
        yield np.ones(n)
    yield kept


@njit
def raises_in_a_handler(n):
    held = np.ones(n)
    try:
        limit(np.ones(1))
        if n > 10:
            raise ValueError("caught")
    except Exception:
        limit(held)
    return held.sum()


@njit
def raised_on_another_path(n):
    held = np.ones(n)
    if n == 1:
        raise ValueError(held, held)
    for row in rows(n):
        limit(row)
    return held.sum()


@njit
def first_of(items, n):
    item = items[0]
    items[0] = np.ones(1)
    for row in rows(n):
        limit(row)
    return item.sum()


@njit
def holds_an_item(n):
    return first_of([np.ones(n)], n)


@njit
def clears_a_slot(n):
    """A cleared slot, a number and an array lie in its frame as a view's fields would."""
    a = np.ones(n)
    yield a
    b, c = len(a), a + 1
    yield a + 2
    yield c + b


@njit
def beside_a_cleared_slot(n):
    for row in clears_a_slot(n):
        if row[0] == 3:
            limit(row)


@njit
def raised_before_the_address(out, n):
    shown = np.ones(n)
    for row in rows(n):
        if len(row) > 10:
            raise ValueError("holding", shown)
    out[0] = shown.ctypes.data
    return shown


@njit
def raised_after_the_address(out, n):
    shown = np.ones(n)
    for turn in range(2):
        if turn and n > 10:
            raise ValueError("holding", shown)
        out[0] = shown.ctypes.data
    return shown


assert leaked_by(raises_in_a_handler, 1000) == 0
assert leaked_by(raised_on_another_path, 1000) == 0
assert leaked_by(holds_an_item, 1000) == 0
assert leaked_by(beside_a_cleared_slot, 1000) == 0
assert leaked_by(lambda n: raised_before_the_address(OUT, n), 1000) == 0
assert leaked_by(lambda n: raised_after_the_address(OUT, n), 1000) == 1
