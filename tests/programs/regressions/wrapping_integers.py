"""Numba says that signed integers never overflow. These do, and get away with it on stock."""

import numpy as np
from numba import njit


@njit
def rolls(seed):
    dice = np.empty(4, np.int64)
    for i in range(4):
        seed = seed * 6364136223846793005 + 1442695040888963407
        dice[i] = seed % 6
    return np.cumsum(dice) / np.arange(1, 5)


@njit
def total(n):
    result = 0.0
    for i in range(n):
        result += rolls(i)[3]
    return result


@njit
def buckets(data, factor):
    h = 0
    for byte in data:
        h = h * factor + byte
    return np.array([h % 1009, h % 1013, h % 1019]) + np.arange(3) * 1024


@njit
def first_bucket(data):
    return buckets(data, 131)[0]


@njit
def fits(x, y, z):
    primes = np.array([73856093, 19349663, 83492791])
    products = np.array([x, y, z]) * primes
    return products[0] // primes[0] == x


text = np.frombuffer(b"the quick brown fox jumps over the lazy dog!", np.uint8)
got = total(100), first_bucket(text), fits(2**50, 2**51, 7)
assert got == (245.5, 490, False), got
