"""A helper's power is the same to the last digit, whether its exponent is a constant or not."""

import numpy as np
from numba import njit


@njit
def powers(x, exponent):
    """Too large for stock to inline."""
    bases = np.array([x, x + 1.0, x + 2.0])
    return np.cumsum(bases**exponent) / np.arange(1, 4)


@njit
def roots(values):
    result = np.empty(len(values))
    for i, x in enumerate(values):
        result[i] = powers(x, 0.5)[0]
    return result


@njit
def first_power(x, exponent):
    return powers(x, exponent)[0]


@njit
def root(x):
    return first_power(x, 0.5)


values = np.random.default_rng(0).random(20_000)
expected = [powers(x, 0.5)[0] for x in values]
assert roots(values).tolist() == expected
assert [root(x) for x in values] == expected
