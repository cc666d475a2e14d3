"""A list is assigned to a slice of itself: with a step, a bound, and items that are containers."""

import numpy as np
from numba import njit


@njit
def assign(target, source):
    target[: len(source)] = source


@njit
def directly(a):
    items = [a + 1, a + 2]
    items[:] = items
    return items[0][0] + items[1][0]


@njit
def with_a_bound(a):
    items = [a + 1, a + 2]
    assign(items, items)
    return items[0][0] + items[1][0]


@njit
def backwards(a):
    items = [a + 4]
    items[::-1] = items
    return items[0][0]


@njit
def of_tuples(a):
    items = [(a + 1, a + 2)]
    assign(items, items)
    return items[0][0][0] + items[0][1][0]


@njit
def of_lists(a):
    items = [[a + 1], [a + 2]]
    assign(items, items)
    return items[0][0][0] + items[1][0][0]


cases = [directly, with_a_bound, backwards, of_tuples, of_lists]
results = {case.__name__: case(np.ones(100)) for case in cases}
assert set(results.values()) == {5.0}, results
