"""Array expressions and reductions, also in layouts that are hard to make fast."""

import numpy as np

from support.kernels import add, floats

SHAPES = {
    "dense": lambda: (floats(128, 128), floats(128, 128, seed=1)),
    "thin": lambda: (floats(5000, 3), floats(5000, 3, seed=1)),
    "single": lambda: (floats(16000, 1), floats(16000, 1, seed=1)),
    "column": lambda: (floats(128, 128), floats(128, 1, seed=1)),
    "strided": lambda: (floats(128, 256)[:, ::2], floats(128, 256, seed=1)[:, ::-2]),
    "crossed": lambda: (floats(128, 128).T, floats(128, 128, seed=1)),
}


def product(a, b):
    return a * b + 1


def in_place(a, b):
    a += b
    a -= b
    return a


def descend(a, b):
    a -= 0.1 * b
    return a


def into(a, b, out):
    return np.multiply(a, b, out)


def assigned(a, b):
    a[1:, :] = b[1:, :]
    return a


def extremes(a, b):
    return a.max() - b.min() + np.argmax(a)


for function in (product, in_place, descend, assigned, extremes):
    for layout, arguments in SHAPES.items():
        add(f"arrays.{function.__name__}.{layout}", function, arguments, False)

for layout, arguments in SHAPES.items():
    add(f"arrays.into.{layout}", into, lambda make=arguments: (*make(), make()[0]), False)


def filled(a, b):
    a[:, :] = b
    return a


add("arrays.filled.four", filled, lambda: (floats(4000, 4), floats(4, seed=1)), False)
add("arrays.filled.complex", filled, lambda: (floats(2000, 8) + 0j, floats(2000, 8) * 1j), False)


def picked(a, mask):
    a[mask] = a[mask]
    return np.nonzero(mask)[0]


# A processor predicts the last five, so that stock's branch costs little there.
MASKS = {
    "random": lambda: floats(16000, seed=1) < 0.5,
    "short": lambda: floats(70, seed=1) < 0.5,
    "strided": lambda: (floats(32000, seed=1) < 0.5)[::2],
    "full": lambda: np.ones(16000, bool),
    "one_of_two": lambda: np.arange(16000) % 2 > 0,
    "seven_of_ten": lambda: np.arange(16000) % 10 < 7,
    "two_of_three": lambda: np.arange(16000) % 3 > 0,
    "three_of_four": lambda: np.arange(16000) % 4 > 0,
}
for pattern, mask in MASKS.items():
    add(f"arrays.picked.{pattern}", picked, lambda make=mask: (floats(len(make())), make()), False)


def columns(a, mask):
    return a[:, mask]


add("arrays.columns", columns, lambda: (floats(5000, 3), np.array([True, False, True])), False)
