"""Prints, as JSON, how many NRT blocks each of a few functions leaks when it raises.

Each raises in mid-expression, since Numba drops dead variables before a `raise` statement.
No reference escapes in any of them: for one that does, refprune keeps a count that stock drops.
"""

import json

import numpy as np
from numba import njit, types
from numba.core.runtime import _nrt_python, rtsys

unknown_call = types.ExternalFunction("getpid", types.intc())


@njit
def at_once(a, zero):
    return a[0] / zero + a[1]


@njit
def in_a_loop(a, zero):
    s = 0.0
    for i in range(len(a)):
        s += a[i] / (i - 3 + zero)
    return s


@njit(boundscheck=True)
def out_of_bounds(a, zero):
    return a[zero + 100] + a[0]


@njit
def holding_a_view(a, zero):
    rest = a[1:]
    return rest[0] / zero + rest[1] + a[0]


@njit
def in_a_callee(a, zero):
    return in_a_loop(a, zero) + a[0]


@njit
def after_a_temporary(a, zero):
    return np.ones(zero + 1)[0] / zero + a[0]


@njit
def after_a_releasing_call(a, zero):
    return unknown_call() / zero + a[0]


def leak(function):
    before = rtsys.get_allocation_stats()
    try:
        function(np.ones(8), 0)
    except (IndexError, ZeroDivisionError):
        after = rtsys.get_allocation_stats()
        return (after.alloc - after.free) - (before.alloc - before.free)
    raise AssertionError(f"{function.__name__} did not raise")


if __name__ == "__main__":
    _nrt_python.memsys_enable_stats()
    functions = [at_once, in_a_loop, out_of_bounds, holding_a_view, in_a_callee]
    functions += [after_a_temporary, after_a_releasing_call]
    for function in functions:
        function.compile("float64[::1], int64")
    print(json.dumps({function.__name__: leak(function) for function in functions}))
