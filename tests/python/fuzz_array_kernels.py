"""The kernels that fuzz_arrays.py runs, each with its signatures.

In a signature, `f4:2C` is a C-ordered matrix of float32 (F is Fortran's order, and A any), `f4` a
scalar, `index` a small integer and `slice` a slice with a step.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numba import njit, prange


class Shapes(Enum):
    """What may be drawn. Where Numba does not check shapes, a mismatch would read out of bounds."""

    ANY = auto()  # Most broadcast together, and some do not.
    INTO_FIRST = auto()  # Each broadcasts to the first.
    EQUAL = auto()
    EQUAL_AND_APART = auto()  # No item is in two places, as parallel code assumes.


class Kernel(NamedTuple):
    function: Callable
    shapes: Shapes
    signatures: tuple[str, ...]
    parallel: bool = False
    gufunc_layout: str | None = None


KERNELS = {}


def kernel(shapes, *signatures, **options):
    def register(function):
        KERNELS[function.__name__] = Kernel(function, shapes, signatures, **options)

    return register


# Expressions


@kernel(Shapes.ANY, "f4:1A f4", "i1:3A i1")
def one_operand(a, x):
    return a * x - x


@kernel(Shapes.ANY, "f8:2A f8:2A", "c8:2F c8:2F", "u1:3C i2:1C")
def two_operands(a, b):
    return a * b + a


@kernel(Shapes.ANY, "f4:2C f4:2A f4:1A")
def three_operands(a, b, c):
    return np.sqrt(np.abs(a)) / b - c


@kernel(Shapes.ANY, "i2:1A i2:1A f4:1A b1:1A")
def four_operands(a, b, c, d):
    return (a // b > c) ^ d


@kernel(Shapes.ANY, "f8:1A f8:1A f8:1C f8:1C f8:1A")
def five_operands(a, b, c, d, e):
    return np.maximum(a, b) + np.minimum(c, d) * e


@kernel(Shapes.ANY, "f8:2A f8:2A f8:2C f8:1A f8:2A f8:2A")
def six_operands(a, b, c, d, e, f):
    return a + b - c * d + e * f


@kernel(Shapes.INTO_FIRST, "f8:2A f8:2A", "u1:1C u1:1C", "c16:2F c16:1A")
def in_place(a, b):
    a += b
    a *= b


@kernel(Shapes.INTO_FIRST, "f4:2A f4:2A f4:1A", "b1:1A b1:1A b1:1A")
def ufunc_with_out(out, a, b):
    np.multiply(a, b, out)
    return np.maximum(out, b, out)


@kernel(Shapes.ANY, "b1:2A f4:2A f4:1A", "b1:2F i2:2F f8")
def where(mask, a, b):
    return np.where(mask, a, b)


@kernel(Shapes.EQUAL, "f8:1A f8:1A f8")
def masks(a, b, x):
    chosen = b[(a > x) | (b < x)]
    a[a < b] = x
    return chosen


@kernel(Shapes.EQUAL, "b1:1A f4:1A f4:1A", "b1:1C b1:1C b1:1C")
def copy_where(mask, a, b):
    """A mask that overlaps `a` may gain items meanwhile, and Numba then reads past the source."""
    padded, picked = b.copy(), b[mask]
    padded[: len(picked)] = picked
    a[mask] = padded[: len(picked)]
    return np.nonzero(mask)[0], np.count_nonzero(mask)


@kernel(Shapes.ANY, "b1:2C", "f4:2F", "i2:1A")
def positions(a):
    return np.nonzero(a)


# Slices


@kernel(Shapes.ANY, "f8:2A f8:2A", "i2:2F i2:2C", "f4:2C u1:1A")
def assign_whole(a, b):
    a[:] = b


@kernel(Shapes.EQUAL, "f4:1A f4:1A slice slice")
def assign_stepped(a, b, s, t):
    a[s] = b[t]


@kernel(Shapes.EQUAL, "c16:1C slice slice", "i2:2A slice slice")
def assign_stepped_within(a, s, t):
    a[s] = a[t]


@kernel(Shapes.EQUAL, "f8:2C index index index index")
def shift(a, i, j, k, m):
    rows, columns = a.shape[0] - max(i, k), a.shape[1] - max(j, m)
    a[i : i + rows, j : j + columns] = a[k : k + rows, m : m + columns]


@kernel(Shapes.EQUAL, "i4:2A index index")
def assign_to_a_similar_view(a, i, j):
    """Each source starts where its target does, and yet need not be the target."""
    a[i:, :] = a[i : i + 1, :]
    a[:, j:] = a[:, j : j + 1]
    n = min(a.shape)
    a[:n, :n] = a[:n, :n].T


@kernel(Shapes.EQUAL, "f8:2A f8:2A index index")
def update_slices(a, b, i, j):
    a[i:, j:-1] += b[i:, j:-1]
    a[1:] -= a[:-1]


@kernel(Shapes.EQUAL, "i1:1A slice i1")
def update_stepped(a, s, x):
    a[s] += x


@kernel(Shapes.EQUAL, "f4:2C f4:2C")
def rows_and_columns(a, b):
    for i in range(len(a)):
        a[i // 2] += b[i]
    for j in range(a.shape[1]):
        a[:, j] = b[:, j // 2]


@kernel(Shapes.EQUAL, "u1:3A slice index u1", "c8:2F slice index c8")
def fill(a, s, i, x):
    a[s] = x
    a[:i, i:] = 1


# Temporaries


@kernel(Shapes.ANY, "f8:2A f8:2A", "i2:1C f4:1C")
def operands_die(a, b):
    first = a + a
    second = first * b
    third = second - a
    return third * third, second > b


@kernel(Shapes.ANY, "f8:1A f8:1A index")
def operand_lives_in_a_view(a, b, i):
    first = a + b
    view = first[i:]
    second = first * b
    third = second + second[::-1]
    return view, third[1:] - third[:-1]


@njit
def doubled(a):
    return a + a


@kernel(Shapes.EQUAL, "f4:1C f4:1C index")
def operand_sometimes_lives(a, b, turns):
    now = kept = a
    for turn in range(turns + 1):
        now = doubled(now) - b
        if turn == 1:
            kept = now
    return now * b, kept


# Reductions


@kernel(Shapes.ANY, "f4:2A", "i1:2F")
def reduce_view(a):
    return a.sum(), a.any(), a[1:].sum()


@kernel(Shapes.ANY, "f8:2A")
def extremes_of_view(a):
    return a.min(), a.max(), a.mean()


@kernel(Shapes.ANY, "f4:2A f4:2A")
def reduce_temporaries(a, b):
    return np.sum((a - b) ** 2), np.any(a > b), (a * b).mean(), (a + b).max()


@kernel(Shapes.ANY, "f8:2A")
def reduce_along_axes(a):
    return a.sum(axis=0), (a * a).sum(axis=1)


# Other ways to compile


@kernel(Shapes.EQUAL_AND_APART, "f8:2A f8:2C", parallel=True)
def prange_body(a, b):
    for i in prange(len(a)):
        a[i, 1:] = doubled(b[i, :-1]) * b[i, 1:]


@kernel(Shapes.ANY, "f4:2A f4:1A", gufunc_layout="(n),(n)->(n)")
def gufunc_body(a, b, out):
    out[:] = a * b + a
    out[1:] += b[:-1]
