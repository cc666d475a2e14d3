"""Numba's own tests read a count, and expect the decrefs before the read to have run."""

from numba import int64, njit
from numba.core.unsafe.refcount import get_refcount
from numba.typed import List


@njit
def count_once_the_owner_is_gone():
    inner = List.empty_list(int64)
    outer = List([inner])
    outer.append(inner)
    return get_refcount(inner)


assert count_once_the_owner_is_gone() == 1
