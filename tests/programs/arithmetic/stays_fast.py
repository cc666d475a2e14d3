"""What makes a loop fast on stock is still in its code. Nothing is timed."""

import re

import numpy as np
from numba import njit
from numba.typed import List


def code(function, *arguments):
    """The compiled function and its callees, as IR, without declarations."""
    function(*arguments)
    return re.sub(r"\ndeclare .*", "", function.inspect_llvm(function.signatures[0]))


@njit
def minkowski(a, b, p):
    total = 0.0
    for i in range(len(a)):
        total += abs(a[i] - b[i]) ** p
    return total


@njit
def distances(m):
    return sum([minkowski(m[i], m[0], 2.0) for i in range(len(m))])


@njit(fastmath=True)
def fourth_root(flux):
    temperature = (flux / 5.67e-8) ** 0.25
    return temperature[0] - temperature.mean()


@njit
def index(y, x, w):
    return y * w + x


@njit
def add_flat(out, image, dims):
    h, w = dims[0], dims[1]
    for y in range(h):
        for x in range(w):
            out[index(y, x, w)] += image[index(y, x, w)]


@njit
def rarely_random(x, pools):
    total = 0.0
    for k in range(len(pools) * (x < 0)):
        pool = pools[k]
        total += np.random.random() * pool[0]
    return total


@njit
def smoothed(a):
    steps = a[1:] - a[:-1]
    return (steps * steps).sum()


row = np.ones(4, np.float32)
assert "@llvm.pow" not in code(distances, np.ones((2, 2)))
# The machine code has two square roots only if the power keeps all its flags.
powers = re.findall(r"call (.*) @llvm.pow", code(fourth_root, np.ones(2)))
assert powers and all(flags.startswith("fast ") for flags in powers)
assert "x float>" in code(add_flat, row.copy(), row, np.array([2, 2]))
assert "PyGILState_Check" not in code(rarely_random, 1.0, List([np.ones(1)]))
# A frame that has to be realigned costs every loop in it a register.
assert re.findall(r"%buffer\S* = alloca .* align (\d+)", code(smoothed, np.ones(3))) == ["16", "16"]
