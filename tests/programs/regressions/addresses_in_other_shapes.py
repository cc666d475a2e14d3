"""An address outlives the last use of its array: in helpers that take it, a view and a loop."""

import ctypes

import numpy as np
from numba import carray, njit, types
from numba.extending import intrinsic

libc = ctypes.CDLL(None)
memcpy, memcmp = libc.memcpy, libc.memcmp
memcpy.argtypes = memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]
memcpy.restype, memcmp.restype = ctypes.c_void_p, ctypes.c_int


@intrinsic
def as_pointer(_, address):
    def lower(context, builder, signature, arguments):
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), lower


@njit
def pair(a):
    return a + 1, a + 2


@njit
def last_at(address, n):
    return carray(as_pointer(address), n, np.float64)[n - 1]


@njit
def copy_bytes(target, source, n):
    memcpy(target, source, n)


@njit
def read_by_a_helper(a):
    b, c = pair(a)
    return last_at(b.ctypes.data, len(c))


@njit
def copied_by_a_helper(a):
    b = a + 1
    out = np.empty_like(b)
    copy_bytes(out.ctypes.data, b.ctypes.data, out.nbytes)
    return out[5]


@njit
def two_at_once(a):
    b, c = pair(a)
    return 2.0 * (memcmp(b.ctypes.data, c.ctypes.data, a.nbytes) != 0)


@njit
def of_a_view(a):
    b, out = a + 1, np.empty(4)
    tail = b[4:]
    memcpy(out.ctypes.data, tail.ctypes.data, 32)
    return out[1]


@njit
def in_a_loop(a):
    out, total = np.empty_like(a), 0.0
    for _ in range(4):
        b, c = pair(a)
        memcpy(out.ctypes.data, b.ctypes.data, c.nbytes)
        total += out[2] / 4
    return total


cases = [read_by_a_helper, copied_by_a_helper, two_at_once, of_a_view, in_a_loop]
for n in (100, 5_000_000):
    results = {case.__name__: case(np.ones(n)) for case in cases}
    assert set(results.values()) == {2.0}, results
