"""Loops whose numbers come out of, or go into, a helper that is called on each turn."""

import numpy as np
from numba import njit

from support.kernels import floats, integers, kernel, singles


@njit(fastmath=False)
def distance(a, b, p):
    total = 0.0
    for i in range(len(a)):
        total += abs(a[i] - b[i]) ** p
    return total ** (1.0 / p)


@kernel(lambda: (floats(60, 16),))
def pairwise_distances(points):
    total = 0.0
    for i in range(len(points)):
        for j in range(len(points)):
            total += distance(points[i], points[j], 2.0)
    return total


@njit(fastmath=False)
def index(y, x, width):
    return y * width + x


@kernel(lambda: (singles(64 * 256), np.array([64, 256])))
def image_with_shape_in_array(image, shape):
    height, width = shape[0], shape[1]
    out = np.zeros_like(image)
    for _ in range(20):
        for y in range(height):
            for x in range(width):
                out[index(y, x, width)] += image[index(y, x, width)]
    return out


@njit(fastmath=False)
def splitmix(x):
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel(lambda: (integers(32_768),))
def hash_buckets(keys):
    counts = np.zeros(1021, np.int64)
    for key in keys:
        counts[splitmix(np.uint64(key)) % np.uint64(1021)] += 1
    return counts


@njit(fastmath=False)
def triangle(n):
    return n * (n + 1) // 2


@kernel(lambda: (floats(256 * 257 // 2), 256))
def packed_triangle(packed, size):
    out = np.zeros(size)
    for i in range(size):
        for j in range(i + 1):
            out[j] += packed[triangle(i) + j]
    return out


@njit(fastmath=False)
def bit(words, at):
    return (words[at >> 4] >> (at & 15)) & 1


@kernel(lambda: (integers(4096),))
def count_bits(words):
    total = 0
    for at in range(16 * len(words)):
        total += bit(words, at)
    return total


@kernel(lambda: (floats(16_384),), fastmath=True)
def fourth_root(flux):
    total = 0.0
    for turn in range(4):
        t = (flux / 5.67e-8) ** 0.25
        total += t[turn] - t.mean()
    return total
