"""A workload: random draws from a list of arrays, through helpers."""

import numpy as np
from numba import njit
from numba.typed import List


@njit
def draw(values):
    return values[np.random.randint(0, len(values))]


@njit
def shock(values, weights):
    if np.random.random() < weights[0]:
        return weights[1] * draw(values)
    return draw(values) + np.random.normal()


@njit
def simulate(histories, weights, paths):
    np.random.seed(1)
    total = 0.0
    for _ in range(paths):
        for k in range(len(histories)):
            total += shock(histories[k], weights)
    return total


def make():
    return simulate, (List([np.arange(5.0) + k for k in range(4)]), np.array([0.1, 2.0]), 10_000)
