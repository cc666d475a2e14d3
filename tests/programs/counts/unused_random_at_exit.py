"""Prints 3.0 during shutdown, when nothing can be imported, by a function that could draw."""

import os

import numpy as np
from numba import njit


@njit("f8(i8, b1)")
def total(n, noisy):
    items, result = [np.ones(n) for _ in range(n)], 0.0
    for i in range(n):
        item = items[i]
        if noisy:
            result += np.random.random()
        result += item[0]
    return result


class Log:
    def __del__(self, total=total, write=os.write):
        write(1, b"%.1f\n" % total(3, False))


njit(lambda n, noisy: 0)(3, False)  # Numba learns these types while it still can.
log = Log()
