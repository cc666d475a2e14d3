"""An exception frees the arguments that were made at run time, whoever catches it."""

import numpy as np
from numba import njit

from support.balance import check, leaked_by


@njit
def reject(n):
    if n > 1:
        raise ValueError("too large", n, (np.ones(n), [n]))
    return n


@njit
def rejections(n):
    count = 0
    for i in range(n):
        try:
            reject(i)
        except Exception:
            count += 1
    return count


def arguments(n):
    try:
        reject(n)
    except ValueError as error:
        message, size, (ones, sizes) = error.args
        return message, size, ones.sum(), sizes


check(rejections, (1, 5), lambda n: max(n - 2, 0))
assert arguments(3) == ("too large", 3, 3, [3])
assert leaked_by(arguments, 3) == 0
