"""A record is written after its array is freed, and read in a later block.

What is written after the free survives on a poisoned heap. A decref that moves past the write,
but not past the read, loses it.
"""

import numpy as np
from numba import njit

POINT = np.dtype([("x", "f8"), ("y", "f8")])


@njit
def scratch_record(v):
    record = np.zeros(1000, POINT)[500]
    record.x = v
    for _ in range(int(v)):
        record.y += 1.0
    return record.x + record.y


assert scratch_record(2.0) == 4.0
