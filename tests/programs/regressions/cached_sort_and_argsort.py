"""Run twice with one cache. np.sort and np.argsort are closures from one factory of Numba's."""

import numpy as np
from numba import njit


@njit(cache=True)
def smallest(a):
    return np.sort(a)[0]


# With this helper between, both sorting loops get the same number in their symbols.
@njit
def order(a):
    return np.argsort(a)


@njit
def place_of_smallest(a):
    return order(a)[0]


values = np.arange(50.0, 10.0, -1)
results = smallest(values), place_of_smallest(values)
assert results == (11.0, 39), results
assert values[0] == 50.0
