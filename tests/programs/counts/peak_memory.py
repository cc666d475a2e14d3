"""Prints, as JSON, how far each of a few chains of large temporaries raises resident memory."""

import json
from functools import partial

import numpy as np
from numba import njit

from support.memory import peak_bytes


@njit
def shifted(a):
    return a + 1.0


@njit
def in_a_line(a):
    b = a.copy()
    c = b.copy()
    d = c[1:].copy()
    e = d.copy()
    return e[1:].copy()[0]


@njit
def through_helpers(a):
    return shifted(shifted(shifted(shifted(shifted(a)))))[0]


@njit
def round_a_loop(a):
    state = a.copy()
    for _ in range(5):
        state = shifted(shifted(state)[::-1].copy())
    return state[0]


@njit
def one_after_another(a):
    total = 0.0
    for i in range(5):
        total += shifted(a)[i]
        if total > 2:
            total += a.copy()[i]
    return total


@njit
def in_every_frame(a, depth=5):
    if depth == 0:
        return 0.0
    return shifted(a)[depth] + in_every_frame(a, depth - 1)


large, peaks = np.ones(1_000_000), {}
for chain in (in_a_line, through_helpers, round_a_loop, one_after_another, in_every_frame):
    assert chain(large[:20]) == chain.py_func(large[:20])
    peaks[chain.__name__] = peak_bytes(partial(chain, large))
print(json.dumps(peaks))
