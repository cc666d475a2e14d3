"""C runs a callback on a thread while its caller holds the GIL. The callback draws no number."""

import ctypes
import importlib
import signal
import sys

import numpy as np
from numba import cfunc, njit, types


@njit
def total(items, noisy):
    result = 0.0
    for i in range(len(items)):
        item = items[i]
        if noisy:
            result += np.random.random()
        result += item[0]
    return result


@cfunc(types.intp(types.intp))
def work(k):
    return int(total([np.ones(k + 1) for _ in range(k + 3)], k > 5))


# From then on, PyGILState_Check says yes on every thread.
interpreters = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
interpreters = importlib.import_module(interpreters)
interpreters.destroy(interpreters.create())

signal.alarm(10)  # The fault is a deadlock.
libc, thread, result = ctypes.PyDLL(None), ctypes.c_ulong(), ctypes.c_ssize_t()
libc.pthread_create(ctypes.byref(thread), None, ctypes.c_void_p(work.address), None)
libc.pthread_join(thread, ctypes.byref(result))
assert result.value == 3
