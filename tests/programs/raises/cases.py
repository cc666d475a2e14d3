"""Calls that raise. Each must give the right result and should leave no allocation behind.

This prints a line for each, and exits 1 if one is wrong or more than one leaks.
"""

import gc
import sys

import numpy as np
from numba import float64, njit
from numba.core.runtime import rtsys
from numba.experimental import jitclass
from numba.typed import List


def raised(kind, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        return error.args
    raise AssertionError(f"no {kind.__name__}")


@njit
def normalised(a):
    centred = a - a.mean()
    if centred.max() == 0:
        raise ValueError("constant")
    return centred / centred.max()


@njit
def blend(a, b):
    doubled = 2 * a
    return doubled + normalised(b)


def own_temporary():
    raised(ValueError, normalised, np.ones(1000))


def callers_temporary():
    raised(ValueError, blend, np.ones(1000), np.ones(1000))


@njit
def commonest(votes):
    shifted = votes - 3
    return np.bincount(shifted).argmax() + shifted[0]


def inside_numpy():
    raised(ValueError, commonest, np.arange(1000))


@njit
def count_constant(rows):
    found = 0
    for row in rows:
        try:
            found += blend(row, row).size * 0
        except Exception:
            found += 1
    return found


def caught_in_compiled_code():
    assert count_constant(np.ones((5, 1000))) == 5


@njit
def lookup(word):
    table = {"a": np.zeros(1000), "b": np.ones(1000)}
    return table[word + "?"].sum() + len(table)


def local_dict():
    raised(KeyError, lookup, "a")


@jitclass([("cells", float64[:]), ("spare", float64[:])])
class Grid:
    def __init__(self, n):
        self.cells = np.zeros(n)
        if n > 10:
            raise ValueError("too large")
        self.spare = np.zeros(n)


@njit
def grid_size(n):
    return Grid(n).cells.size


def half_built_object():
    raised(ValueError, grid_size, 1000)


@njit
def stash(items, n):
    made = np.full(n, 7.0)
    items.append(made)
    if n > 10:
        raise ValueError("too large")
    return made.size


def stored_first():
    """The list's reference must survive; the function's must not."""
    items = List([np.zeros(1)])
    raised(ValueError, stash, items, 1000)
    assert items[1].sum() == 7000


@njit
def reject(a):
    bad = a * 2
    if bad[0] > 0:
        raise ValueError("bad", bad)
    return bad.size


def carried_by_the_exception():
    assert raised(ValueError, reject, np.ones(1000))[1].sum() == 2000


def live():
    gc.collect()
    stats = rtsys.get_allocation_stats()
    return stats.mi_alloc - stats.mi_free


def main(cases):
    leaking = 0
    for case in cases:
        case()
        before = live()
        for _ in range(20):
            case()
        leaked = (live() - before) / 20
        leaking += leaked != 0
        print(f"{case.__name__:28}{leaked:4g} leaked a call")
    print(f"{leaking} of {len(cases)} leak")
    sys.exit(leaking > 0)


if __name__ == "__main__":
    main(
        [
            own_temporary,
            callers_temporary,
            inside_numpy,
            caught_in_compiled_code,
            local_dict,
            half_built_object,
            stored_first,
            carried_by_the_exception,
        ]
    )
