"""Hashes of what objects hold. On stock LLVM cannot see those numbers, so they wrap."""

import numpy as np
from numba import int64, njit
from numba.experimental import jitclass


def wrapped(number):
    return (number + 2**63) % 2**64 - 2**63


@njit
def digits(n, kind):
    result = np.zeros(8, kind)
    for i in range(8):
        result[i] = n % 10
        n //= 10
    return result


@njit
def polynomial(numbers):
    h = 7
    for x in numbers:
        h = h * 1000003 + x
    return h


@njit
def scramble(s):
    return s * 6364136223846793005 + 1442695040888963407


@njit
def buckets(n, kind):
    return [polynomial(digits(i * 7919, kind)) % 13 for i in range(n)]


@njit
def scrambled_digits(n):
    return [scramble(digits(i * 7919, np.int64)[0]) % 13 for i in range(n)]


@jitclass([("state", int64)])
class Dice:
    def __init__(self, seed):
        self.state = seed

    def next(self):
        self.state = self.state * 25214903917 + 11
        return self.state


@njit
def second_throws(n):
    throws = [0] * n
    for i in range(n):
        dice = Dice(i)
        dice.next()
        throws[i] = dice.next() % 6
    return throws


@njit
def spread(key):
    return key * 2654435761


@njit
def slot_of_first(keys):
    """The product needs all 64 bits, and stock's result is Python's because of the guarantee."""
    return spread(keys[0] & 0xFFFFFFFF) % 1009


@njit
def square(x):
    return x * x


@njit
def rho_step(state):
    """So does a square's."""
    return (square(state[0]) + 1) % 4294967291


numbers = [digits(i * 7919, np.int64).tolist() for i in range(20)]
expected = [wrapped(polynomial.py_func(each)) % 13 for each in numbers]
assert buckets(20, np.int64) == expected
assert buckets(20, np.uint8) == expected
assert scrambled_digits(20) == [wrapped(scramble.py_func(each[0])) % 13 for each in numbers]
assert second_throws(8) == [4, 1, 0, 3, 2, 5, 4, 1]
assert slot_of_first(np.array([4_000_000_000])) == 4_000_000_000 * 2654435761 % 1009
assert rho_step(np.array([4_000_000_007])) == (4_000_000_007**2 + 1) % 4294967291
