"""Loops that test 64 items at once give what they give in the interpreter, for any mask."""

import numpy as np
import pytest
from numba import njit

LENGTHS = (0, 1, 65, 255, 256, 257, 319, 320, 1000)
DENSITIES = (0, 0.02, 0.5, 0.6, 1)


def select(mask, a):
    return a[mask]


def assign(mask, a):
    a[mask] = np.arange(np.count_nonzero(mask))


def positions(mask, a):
    return np.nonzero(a * mask)[0]


def positions_in_rows(mask, a):
    return np.nonzero(mask[: len(mask) // 2 * 2].copy().reshape(2, len(mask) // 2))


def compact_in_place(mask, a):
    kept = np.uint64(0)
    for i in range(len(a)):
        if a[i] > 0.5:
            a[kept] = a[i]
            kept += np.uint64(1)
    return kept


def sets_later_items(mask, a):
    later, kept = mask[3:], np.uint64(0)
    for i in range(len(later)):
        if mask[i]:
            later[i] = i % 5 > 0
            a[kept] = i
            kept += np.uint64(1)
    return kept


def inputs(dtype):
    rng = np.random.default_rng(0)
    for length in LENGTHS:
        for density in DENSITIES:
            for steps in ((1, 1), (2, 1), (1, -1), (-1, 2)):
                mask, a = rng.random(2 * length) < density, (3 * rng.random(2 * length) - 1)
                yield mask, a.astype(dtype), steps, length


def outcome(function, mask, a, steps, length):
    whole = mask.copy(), a.copy()
    views = [each[::step][:length] for each, step in zip(whole, steps, strict=True)]
    return function(*views), *whole


@pytest.mark.parametrize(
    "function, dtype",
    [
        (select, np.complex64),
        (assign, np.int16),
        (positions, np.float32),
        (positions_in_rows, np.int8),
        (compact_in_place, np.float32),
        (sets_later_items, np.float64),
    ],
)
def test_it_gives_what_the_interpreter_gives(function, dtype):
    compiled = njit(function)
    for each in inputs(dtype):
        np.testing.assert_equal(outcome(compiled, *each), outcome(function, *each))
    assert "<64 x " in compiled.inspect_llvm(compiled.signatures[0])
