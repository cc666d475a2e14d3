"""Group rows by (store, product) into a typed Dict of [count, sum, max] arrays."""

import numpy as np
from numba import njit, types
from numba.typed import Dict

KEY = types.UniTuple(types.int64, 2)
STATS = types.float64[:]


@njit
def groupby(stores, products, sales):
    groups = Dict.empty(KEY, STATS)
    for store, product, sale in zip(stores, products, sales):  # noqa: B905 (Numba has none)
        key = (store, product)
        if key not in groups:
            groups[key] = np.zeros(3)
        stats = groups[key]
        stats[0] += 1
        stats[1] += sale
        stats[2] = max(stats[2], sale)
    total = 0.0
    for stats in groups.values():
        total += stats[1] / stats[0] + stats[2]
    return round(total, 4)


def make():
    rng = np.random.default_rng(11)
    n = 1_000_000
    return groupby, (rng.integers(50, size=n), rng.integers(100, size=n), rng.random(n))
