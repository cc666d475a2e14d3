"""A loop's small temporaries cost no heap objects, however often it runs."""

import numpy as np
from numba import float64, njit
from numba.core.runtime import rtsys
from numba.experimental import jitclass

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


@njit
def row_updated_in_place(point):
    rows = np.zeros((2, len(point)))
    for i in range(STEPS):
        rows[i % 2] += point
    return rows[0, 0]


@jitclass([("x", float64), ("y", float64)])
class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def plus(self, other):
        return Vector(self.x + other.x, self.y + other.y)


@njit
def instances(point):
    total = Vector(0.0, 0.0)
    for i in range(STEPS):
        total = total.plus(Vector(point[0], i))
    return total.x + total.y


@njit
def returned_state(point):
    for _ in range(STEPS):
        point = 0.5 * point + 1
    return point


@njit
def kept_now_and_then(point):
    for i in range(STEPS):
        proposal = point + i
        if i % 7 == 0:
            point = proposal
    return point[0]


@njit
def larger_than_a_buffer(point):
    wide, total = np.repeat(point, 100), 0.0
    for i in range(STEPS):
        total += (wide * i)[150]
    return total


ON_THE_STACK = (constant_size, size_known_at_run_time, state_from_a_helper, row_updated_in_place)
RECYCLED = (returned_state, kept_now_and_then, larger_than_a_buffer)

objects = {}
for case in (*ON_THE_STACK, instances, *RECYCLED):
    assert np.allclose(case(np.ones(2)), case.py_func(np.ones(2)))
    before = rtsys.get_allocation_stats().alloc
    case(np.ones(2))
    objects[case.__name__] = rtsys.get_allocation_stats().alloc - before
assert max(objects.values()) <= 5, objects
