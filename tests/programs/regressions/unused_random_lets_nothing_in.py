"""A function that could draw a random number, and does not, enters Python at no bad moment."""

import threading

import numpy as np
from numba import njit, vectorize


@njit
def total(items, noisy):
    result = 0.0
    for i in range(len(items)):
        item = items[i]
        if noisy:
            result += np.random.random()
        result += item[0]
    return result


@njit
def work(n, noisy):
    return total([np.ones(n) for _ in range(n)], noisy)


@vectorize(["f8(i8)"])
def each(n):
    if n < 0:
        raise ValueError("negative")
    return work(n, n > 100)


# The loop goes on with the error set, and an import would then fail.
try:
    each(np.array([-1, 3]))
except ValueError:
    pass
else:
    raise AssertionError("no ValueError")


@njit
def add(sums, noisy):
    sums[0] += work(3, noisy)  # The GIL makes this atomic.


def add_with_the_others():
    barrier.wait()
    add(sums, False)


sums, barrier = np.zeros(1), threading.Barrier(8)
add(np.zeros(1), False)
for _ in range(50):
    threads = [threading.Thread(target=add_with_the_others) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
assert sums[0] == 50 * 8 * 3, sums
