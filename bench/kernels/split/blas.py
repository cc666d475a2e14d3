"""Three lines multiply 1, 3 and 6 times as many rows by one matrix."""

import numpy as np
from numba import njit


@njit
def multiply(a, b, c, matrix):
    x = a @ matrix  # 1
    y = b @ matrix  # 3
    z = c @ matrix  # 6
    return x[0, 0] + y[0, 0] + z[0, 0]


def make():
    rng = np.random.default_rng(0)
    return multiply, (*(rng.random((400 * k, 400)) for k in (1, 3, 6)), rng.random((400, 400)))
