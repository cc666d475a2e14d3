"""A million calls raise while they hold 8 KB, and the process's memory stays flat."""

import numpy as np
from numba import njit

from support.memory import status_bytes, use_small_pages


@njit
def spread(a):
    if a[0] == a[-1]:
        raise ValueError("constant")
    return a[-1] - a[0]


@njit
def normalised(a):
    centred = a - a[0]
    return centred / spread(centred)


def reject(calls, constant):
    for _ in range(calls):
        try:
            normalised(constant)
        except ValueError:
            continue
        raise AssertionError("no ValueError")


use_small_pages()
reject(1000, np.ones(1000))
before = status_bytes("VmRSS")
# Looking often stops a leak long before it takes 8 GB.
for done in range(1000, 1_000_001, 1000):
    reject(1000, np.ones(1000))
    grown = status_bytes("VmRSS") - before
    assert grown < 2**20, f"{grown:,} bytes after {done:,} calls"
