"""Ten arrays rotate, so one web has more references and debts than the analyses count."""

import numpy as np
from numba import njit


@njit("int64[::1](int64)")
def make(n):
    return np.full(4, n + 1)


@njit("int64[::1](int64[::1], int64[::1], boolean)", debug=True)
def pick(a, b, first):
    return a if first else b


@njit(debug=True)
def rotate(n, stop, a, items):
    b = a
    c = a
    d = b[:2]
    e = items[0]
    f = make(n + 4)
    g = items[0]
    h = e if stop & 1 > 0 else d
    j = items[0]
    k = make(n + 8)
    for i in range(n & 3):
        a, b, c, d, e, f, g, h, j, k = b, c, d, e, f, g, h, j, k, pick(a, a, n & 4 > 0)
        if i & 1:
            item = items[1]
        if stop & 1 > 0:
            break
    return stop, b, item


arguments = 3, 0, make(0), [make(1), make(2)]
np.testing.assert_equal(rotate(*arguments), rotate.py_func(*arguments))
