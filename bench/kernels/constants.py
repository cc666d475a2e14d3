"""Loops that depend on one number, each crossed with the ways in which that number can arrive."""

from collections import namedtuple

import numpy as np
from numba import njit, typeof
from numba.experimental import jitclass

from support.kernels import add, floats, integers, singles

N = 32_768
Settings = namedtuple("Settings", "value")


def boxed(value):
    @jitclass([("value", typeof(value))])
    class Box:
        def __init__(self, value):
            self.value = value

    return Box(value)


def crossed(data, value, fastmath=False):
    """Add `loop(data(), value)` as one kernel for each way of arrival."""

    def decorate(loop):
        inlined = njit(inline="always", fastmath=fastmath)(loop)
        called = njit(fastmath=fastmath)(loop)
        ways = {
            "literal": (lambda a: inlined(a, value), lambda: (data(),)),
            "helper": (lambda a: called(a, value), lambda: (data(),)),
            "argument": (loop, lambda: (data(), value)),
            "namedtuple": (lambda a, s: inlined(a, s.value), lambda: (data(), Settings(value))),
            "jitclass": (lambda a, box: called(a, box.value), lambda: (data(), boxed(value))),
            "item": (lambda a, items: inlined(a, items[0]), lambda: (data(), np.array([value]))),
        }
        for way, (function, arguments) in ways.items():
            add(f"constants.{loop.__name__}.{way}", function, arguments, fastmath)
        return loop

    return decorate


# A helper that does not state `fastmath` would take it from whichever caller is compiled first.
@njit(fastmath=False)
def mix(h, x):
    return (h * 31 + x) & 0xFFFFFFFF


@njit(fastmath=False)
def affine(x):
    return 3 * x + 7


@njit(fastmath=False)
def index(y, x, width):
    return y * width + x


@njit(fastmath=False)
def cell(x, cells):
    return int(x * cells)


@crossed(lambda: integers(N), 1_000_003)
def hash_modulo(a, modulus):
    h = 0
    for x in a:
        h = mix(h, x) % modulus
    return h


@crossed(lambda: integers(N), 8)
def quotient_and_rest(a, divisor):
    total = 0
    for i in range(len(a)):
        total += affine(a[i]) // divisor + affine(i) % divisor
    return total


@crossed(lambda: integers(N // 8), 10)
def digit_sum(a, base):
    total = 0
    for x in a:
        rest = affine(x)
        while rest > 0:
            total += rest % base
            rest //= base
    return total


@crossed(lambda: integers(N), 5)
def shifts(a, bits):
    total = 0
    for i in range(len(a)):
        total += ((a[i] << bits) ^ (a[i] >> (i & 7))) & ((1 << (3 * bits)) - 1)
    return total


@crossed(lambda: floats(N), 64)
def histogram(a, bins):
    counts = np.zeros(bins, np.int64)
    for x in a:
        counts[cell(x, bins)] += 1
    return counts


@crossed(lambda: floats(N), 255.0, fastmath=True)
def interpolate(a, scale):
    total = 0.0
    for x in a:
        k = int(x * scale)
        total += a[k] + (x * scale - k) * (a[k + 1] - a[k])
    return total


@crossed(lambda: singles(N), np.float32(3), fastmath=True)
def single_division(a, c):
    out = np.empty_like(a)
    for i in range(len(a)):
        out[i] = a[i] / c + c / np.sqrt(a[i] + c)
    return out


@crossed(lambda: singles(N), np.float32(0.5), fastmath=True)
def single_roots_of_temporary(a, c):
    t = np.sqrt(a + c) / (a * a + c)
    return t[::64].copy()


@crossed(lambda: singles(N), 256)
def flat_index(a, width):
    out = np.zeros_like(a)
    for _ in range(8):
        for y in range(len(a) // width):
            for x in range(width):
                out[index(y, x, width)] += a[index(y, x, width)]
    return out


@crossed(lambda: floats(N), 128, fastmath=True)
def flat_laplacian(a, width):
    total = 0.0
    for y in range(1, len(a) // width - 1):
        for x in range(1, width - 1):
            across = a[index(y, x - 1, width)] + a[index(y, x + 1, width)]
            down = a[index(y - 1, x, width)] + a[index(y + 1, x, width)]
            total += abs(across + down - 4 * a[index(y, x, width)])
    return total


@crossed(lambda: floats(N), 2.0)
def minkowski(a, p):
    total = 0.0
    for i in range(1, len(a)):
        total += abs(a[i] - a[i - 1]) ** p
    return total ** (1.0 / p)


@crossed(lambda: floats(N), 3)
def integer_power(a, exponent):
    total = 0.0
    for x in a:
        total += x**exponent
    return total


@crossed(lambda: floats(N), 0.25, fastmath=True)
def power_of_temporary(a, p):
    t = (a / 5.67e-8) ** p
    return t[0] + t[-1] + t[len(t) // 2]


@crossed(lambda: floats(N), 0.6, fastmath=True)
def clamp(a, limit):
    total = 0.0
    for x in a:
        total += min(max(x, 1 - limit), limit) / limit
    return total


@crossed(lambda: floats(N), 64)
def ring_buffer(a, size):
    ring, total = np.zeros(size), 0.0
    for i in range(len(a)):
        total += a[i] - ring[affine(i) % size]
        ring[affine(i) % size] = a[i]
    return total


@crossed(lambda: singles(N), np.float32(256), fastmath=True)
def to_bytes(a, gain):
    out = np.empty(len(a), np.uint8)
    for i in range(len(a)):
        out[i] = min(np.int32(a[i] * gain), 255)
    return out
