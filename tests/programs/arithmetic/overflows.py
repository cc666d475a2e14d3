"""Hashes and generators whose integers overflow.

WRAPPING holds steps whose right answer is NumPy's, in 64 bits; each runs in five settings. In the
programs of EXACT a product lies between 2**63 and 2**64, and the right answer is Python's.
"""

import warnings

import numpy as np
from numba import njit

WRAPPING = {  # name: (seed, body of step(h, x))
    "fnv1a": (-3750763034362895579, "return (h ^ x) * 1099511628211"),
    "djb2": (5381, "return ((h << 5) + h) + x"),
    "java31": (17, "return 31 * h + x"),
    "poly_mod61": (1, "return (h * 911382323 + x) % 2305843009213693951"),
    "lcg_mmix": (42, "return h * 6364136223846793005 + 1442695040888963407"),
    "lcg_glibc": (42, "return h * 1103515245 + 12345"),
    "xorshift_star": (
        1234567,
        "h ^= h >> 12; h ^= h << 25; h ^= h >> 27; return h * 2685821657736338717",
    ),
    "wang": (
        61,
        "h = (h + x ^ 61) ^ (h >> 16); h *= 9; h ^= h >> 4; h *= 0x27d4eb2d; return h ^ (h >> 15)",
    ),
    "middle_square": (123456789, "h = h * h + x; return (h >> 32) | (h << 32)"),
}
SETTINGS = """
@jit
def step(h, x):
    {body}
@jit
def over(a):
    h = np.int64({seed})
    for x in a: h = step(h, np.int64(x))
    return h
@jit
def key(i, j):
    k = np.empty(6, np.int64)
    k[0] = i; k[1] = j; k[2] = i + j; k[3] = 11; k[4] = 200; k[5] = 77
    return k
@jit
def draw(state):
    state[0] = step(state[0], np.int64(7))
    return state[0] % 1000
@jit
def f(text, words):
    a = over(text) % 1009
    b = c = d = e = 0
    for i in range(words[0] % 2 + 4):
        for j in range(words[0] % 2 + 4):
            b += over(key(i, j)) % 1009
            board = np.zeros(16, np.uint8); board[i] = 200; board[j] = 100
            c += abs(over(board)) // 1000 % 1009
    state = np.zeros(1, np.int64); state[0] = {seed}
    for i in range(8): d = d * 7 + draw(state)
    h = np.int64({seed}); v = np.zeros(3)
    for i in range(12):
        h = step(h, np.int64(i)); v = v + 1.0; e += h % 1009 + int(v[0])
    return a, b, c, d, e
"""
EXACT = {
    "rolling": """
@jit
def f(text, words):
    h = 0
    for c in text: h = (h * 2654435761 + c) % 4294967291
    return h,""",
    "rolling_by_helper": """
@jit
def times(a, b): return a * b % 4294967291
@jit
def f(text, words):
    h = 0
    for c in text: h = (times(h, 2654435761) + c) % 4294967291
    return h,""",
    "bucket": """
@jit
def bucket(x): return x * 2654435761 % 1009
@jit
def f(text, words):
    s = 0
    for x in words: s += bucket(x)
    return s,""",
    "lehmer_beside_a_temporary": """
@jit
def f(text, words):
    x = 1; s = 0.0
    for i in range(len(words)):
        x = x * 3039177861 % 4294967291
        p = np.array([x / 4294967291, 1.0]); s += (p * p).sum()
    return x,""",
    "range_by_shift": """
@jit
def below(x, n): return (x * n) >> 32
@jit
def f(text, words):
    x = 1; s = 0
    for c in text:
        x = (x * 1664525 + c) & 0xFFFFFFFF
        s += below(x, 4000000000)
    return s,""",
}
TEXT = np.frombuffer(b"the quick brown fox jumps over the lazy dog" * 3, np.uint8)
WORDS = np.random.default_rng(0).integers(0, 2**32, 64).astype(np.uint32)


def values(source, jit, *arguments):
    scope = {"np": np, "jit": jit}
    exec(source, scope)
    return map(int, scope["f"](*arguments))


def main(wrapping, exact):
    warnings.simplefilter("ignore")
    cases = [
        (name, SETTINGS.format(seed=seed, body=body), (TEXT, WORDS))
        for name, (seed, body) in wrapping.items()
    ]
    cases += [
        (name, source, (TEXT.astype(object), WORDS.astype(object)))
        for name, source in exact.items()
    ]
    for name, source, plain in cases:
        got = list(values(source, njit, TEXT, WORDS))
        assert got == list(values(source, lambda function: function, *plain)), name


main(WRAPPING, EXACT)
