"""Match buy and sell orders, with a queue of waiting sizes at each price."""

import numpy as np
from numba import njit, types
from numba.typed import Dict, List


@njit
def traded(prices, sizes, traders):
    levels = List([List.empty_list(types.int64) for _ in range(prices.max() + 1)])
    volume = Dict.empty(types.int64, types.int64)
    for price, size, trader in zip(prices, sizes, traders):
        waiting = levels[price]
        while size and len(waiting) and waiting[-1] * size < 0:
            amount = min(abs(size), abs(waiting[-1])) * np.sign(size)
            size -= amount
            waiting[-1] += amount
            volume[trader] = volume.get(trader, 0) + abs(amount)
            if waiting[-1] == 0:
                waiting.pop()
        if size:
            waiting.append(size)
    busiest = 0
    for amount in volume.values():
        busiest = max(busiest, amount)
    return busiest


def make():
    rng = np.random.default_rng(24)
    count = 400_000
    return traded, tuple(rng.integers(*ends, count) for ends in ((0, 50), (-99, 100), (0, 2000)))
