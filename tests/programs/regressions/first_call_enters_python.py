"""Another thread replaces a list's item while a helper's first call is in Python.

Seeding a thread's generator calls os.urandom, and finding a routine of BLAS or LAPACK calls
__import__. Python may switch threads in either. Here it always does, so nothing is left to chance.
The vector is too long for a fast path.
"""

import builtins
import os
import random
import threading
from unittest import mock

import numpy as np
from numba import njit
from numba.typed import List


def reader(noise):
    @njit
    def read(items, m, draws):
        x = items[0]
        total = 0.0
        for i in range(draws):
            total += 0.0 * noise(m) + x[i]
        return total

    return read


@njit
def replace(items):
    items[0] = np.ones(1000)


def on_a_new_thread(function, *arguments):
    results = []
    thread = threading.Thread(target=lambda: results.append(function(*arguments)))
    thread.start()
    thread.join()
    return results[0]


def is_right(read, module, name):
    usual, switches = getattr(module, name), []

    def switching(*arguments, **keywords):
        if not switches:
            switches.append(name)
            on_a_new_thread(replace, items)
        return usual(*arguments, **keywords)

    items, m = List([np.ones(3)]), np.ones(100)
    replace(items)
    read(items, m, 0)
    with mock.patch.object(module, name, switching):
        total = on_a_new_thread(read, items, m, 3)
    assert switches, f"{name} was never called"
    return total == 3.0


results = {
    "np.random": is_right(reader(njit(lambda m: np.random.random())), os, "urandom"),
    "random": is_right(reader(njit(lambda m: random.random())), os, "urandom"),
    "dot": is_right(reader(njit(lambda m: np.dot(m, m))), builtins, "__import__"),
    "norm": is_right(reader(njit(lambda m: np.linalg.norm(m))), builtins, "__import__"),
}
assert all(results.values()), results
