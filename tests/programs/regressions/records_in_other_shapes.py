"""A record outlives the last use of its array: in a helper, a view, a loop, a copy and a write."""

import numpy as np
from numba import njit

POINT = np.dtype([("x", "f8"), ("y", "f8")])
BODY = np.dtype([("mass", "f8"), ("position", "f8", (3,))])


@njit
def ranked(points):
    return points.copy(), 3


@njit
def distance(point):
    return abs(point.x) + abs(point.y)


@njit
def through_a_helper(points):
    order, k = ranked(points)
    return distance(order[k])


@njit
def through_a_view(points):
    tail = points.copy()[2:]
    return 2 * tail[1].y


@njit
def in_a_loop(points):
    total = 0.0
    for i in range(2):
        order, k = ranked(points)
        total += order[k - i].x
    return total


@njit
def copied_out(points):
    out = np.zeros(1, POINT)
    order, k = ranked(points)
    out[0] = order[k]
    return out[0].x + len(out)


@njit
def written(points):
    order, k = ranked(points)
    point = order[k]
    point.x = 3.0
    return point.x - point.y


@njit
def with_an_array_field(bodies):
    order, k = ranked(bodies)
    return 2 * order[k].position[1]


cases = dict.fromkeys([through_a_helper, through_a_view, in_a_loop, copied_out, written], POINT)
cases[with_an_array_field] = BODY
for n in (100, 2_000_000):
    results = {case.__name__: case(np.ones(n, dtype)) for case, dtype in cases.items()}
    assert set(results.values()) == {2.0}, results
