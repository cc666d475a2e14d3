"""A thread's first random number seeds its generator, and other threads run meanwhile.

Nothing here is `nogil`, so there is no data race.
"""

import threading

import numpy as np
from numba import njit
from numba.typed import List


@njit
def sample(items, draws):
    x = items[0]
    total = 0.0
    for i in range(draws):
        total += x[i] + 0.0 * np.random.random()
    return total


@njit
def replace(items):
    items[0] = np.ones(300_000)


def keep_replacing():
    while not done.is_set():
        replace(items)


items, results, done = List([np.ones(3)]), [], threading.Event()
replace(items)
sample(items, 2)
writer = threading.Thread(target=keep_replacing)
writer.start()
for _ in range(300):
    reader = threading.Thread(target=lambda: results.append(sample(items, 3)))
    reader.start()
    reader.join()
done.set()
writer.join()
assert results == [3.0] * 300
