"""Loops that draw random numbers while they index typed lists of arrays."""

import numpy as np
from numba import njit
from numba.typed import List

from support.kernels import floats, kernel

DRAWS = 20_000


def pools():
    return List([floats(8 + size) for size in range(16)])


def generator():
    return np.random.default_rng(0)


@kernel(lambda: (pools(),))
def pick(pools):
    np.random.seed(0)
    total = 0.0
    for _ in range(DRAWS):
        pool = pools[np.random.randint(len(pools))]
        total += pool[np.random.randint(len(pool))]
    return total


@kernel(lambda: (pools(), generator()))
def pick_by_generator(pools, rng):
    total = 0.0
    for _ in range(DRAWS):
        pool = pools[rng.integers(0, len(pools))]
        total += pool[int(rng.random() * len(pool))]
    return total


@kernel(lambda: (pools(),), fastmath=True)
@kernel(lambda: (pools(),))
def noise(pools):
    np.random.seed(0)
    total = 0.0
    for turn in range(DRAWS):
        total += (pools[turn % len(pools)][0] + np.random.normal()) ** 2
    return total


@kernel(lambda: (pools(), generator()))
def noise_by_generator(pools, rng):
    total = 0.0
    for turn in range(DRAWS):
        total += (pools[turn % len(pools)][0] + rng.standard_normal()) ** 2
    return total


@njit(fastmath=False)
def resampled(pools):
    total = 0.0
    for k in range(len(pools)):
        pool = pools[k]
        total += np.random.random() * pool[0]
    return total


@njit(fastmath=False)
def value(x, pools):
    return x if x >= 0 else resampled(pools)


@kernel(lambda: (floats(DRAWS), pools()))
def rare_branch(values, pools):
    total = 0.0
    for x in values:
        total += value(x, pools)
    return total


@njit(fastmath=False)
def resampled_by_generator(pools, rng):
    total = 0.0
    for k in range(len(pools)):
        pool = pools[k]
        total += rng.random() * pool[0]
    return total


@njit(fastmath=False)
def value_by_generator(x, pools, rng):
    return x if x >= 0 else resampled_by_generator(pools, rng)


@kernel(lambda: (floats(DRAWS), pools(), generator()))
def rare_branch_by_generator(values, pools, rng):
    total = 0.0
    for x in values:
        total += value_by_generator(x, pools, rng)
    return total


@kernel(lambda: (pools(),))
def resample(pools):
    np.random.seed(0)
    total = 0.0
    for _ in range(DRAWS // len(pools)):
        total += resampled(pools)
    return total


@kernel(lambda: (pools(), generator()))
def resample_by_generator(pools, rng):
    total = 0.0
    for _ in range(DRAWS // len(pools)):
        total += resampled_by_generator(pools, rng)
    return total
