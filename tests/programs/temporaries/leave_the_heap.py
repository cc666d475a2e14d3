"""A loop's small temporaries cost no heap objects, however often it runs."""

import numpy as np
from numba import njit
from numba.core.runtime import rtsys

STEPS = 1000


@njit
def slope(y):
    return np.array([y[1], -y[0]])


@njit
def constant_size(point):
    total = 0.0
    for i in range(STEPS):
        scratch = np.zeros(3)
        scratch[i % 3] = point[0]
        total += scratch[0]
    return total


@njit
def size_known_at_run_time(point):
    total = 0.0
    for i in range(STEPS):
        total += (point * i)[1]
    return total


@njit
def state_from_a_helper(point):
    y = point.copy()
    for _ in range(STEPS):
        y = y + 0.5 * slope(y) - 0.125 * y
    return y[0]


objects = {}
for case in (constant_size, size_known_at_run_time, state_from_a_helper):
    assert np.isclose(case(np.ones(2)), case.py_func(np.ones(2)))
    before = rtsys.get_allocation_stats().mi_alloc
    case(np.ones(2))
    objects[case.__name__] = rtsys.get_allocation_stats().mi_alloc - before
assert max(objects.values()) <= 5, objects
