"""Where one array must leak, an exception still frees the others, in callers too."""

import numpy as np
from numba import njit, objmode

from support.balance import leaked_by

POINT = np.dtype([("x", np.float64), ("y", np.float64)])
OUT = np.zeros(1, np.uintp)


@njit
def limit(n):
    if n > 10:
        raise ValueError("too large")


@njit
def with_address(out, n):
    shown, other = np.empty(n), np.empty(n)
    out[0] = shown.ctypes.data
    limit(n)
    return shown, other


@njit
def caller(out, n):
    own = np.empty(n)
    return len(with_address(out, n)), own


@njit
def with_records(n):
    points, other = np.empty(n, POINT), np.empty(n)
    points[0].x = n
    limit(n)
    return points, other


@njit
def with_object_mode(n):
    shown, other = np.empty(n), np.empty(n)
    with objmode(size="int64"):
        size = len(shown)
    limit(size)
    return shown, other


@njit
def before_the_address(out, n):
    shown = np.empty(n)
    limit(n)
    out[0] = shown.ctypes.data
    return shown


@njit
def made(n):
    return np.empty(n)


@njit
def never_read(n):
    """LLVM copies the loop for a divisor of 0, and there reads no result."""
    total = 0
    for i in range(n):
        total += len(made(n)[: i // (n - 1000)])
    return total


assert leaked_by(never_read, 1000) == 0
assert leaked_by(lambda n: before_the_address(OUT, n), 1000) == 0
assert leaked_by(lambda n: caller(OUT, n), 1000) == 1
assert leaked_by(with_records, 1000) == 0
assert leaked_by(with_object_mode, 1000) == 1
