"""Each use of a generator gives Python's result and leaks nothing, whether it ends or raises."""

import runpy

import numba
import numpy as np

from support.balance import check

# The file runs twice: compiled, and as plain Python for the expected results.
njit = numba.njit(no_cfunc_wrapper=True) if __name__ == "__main__" else lambda function: function


@njit
def numbers(n):
    return np.arange(n + 1)


@njit
def fresh(a):
    kept = a.copy()
    for i in range(len(a)):
        if i == 4:
            raise ValueError("fifth", kept)
        yield kept[i:].copy()


@njit
def lent(a):
    buffer = a.copy()
    while buffer[0] < len(a):
        buffer[0] += 1
        yield buffer


@njit
def nested(steps):
    for a in steps:
        for b in lent(a):  # noqa: UP028 (Numba has no `yield from`)
            yield b


@njit
def drain(steps):
    total = 0
    for a in steps:
        total += a[0]
    return total


@njit
def started(n):
    steps = fresh(numbers(n))
    next(steps)
    return steps, n


@njit
def head(a):
    return a[0]


@njit
def kept_by_another(n):
    return drain(nested(fresh(numbers(n))))


@njit
def mapped(n):
    return len(list(map(head, filter(head, fresh(numbers(n))))))


@njit
def zipped(n):
    total = 0
    for i, (a, b) in enumerate(zip(lent(numbers(9999)), fresh(numbers(n)))):  # noqa: B905
        total += i + a[0] + b[0]
    return total


@njit
def stepped_after_a_raise(n):
    steps, total = started(n)
    try:
        total += drain(steps)
    except Exception:
        total = -1
    return total + drain(steps)


@njit
def remade_and_abandoned(n):
    steps, total = lent(numbers(2)), 0
    for k in range(n):
        total += next(steps)[0]
        if k & 1:
            steps = lent(numbers(k))
        if k == 5:
            raise ValueError("in the caller")
    return total


def from_python(n):
    steps, _ = started(n)
    try:
        heads = [a[0] for a in steps]
    except ValueError as error:
        heads = error.args[1].tolist()
    return heads, list(steps), [a[0] for a in list(lent(numbers(n)))]


def dropped_in_python(n):
    return next(lent(numbers(n)))[0]


if __name__ == "__main__":
    python = runpy.run_path(__file__)
    for case in (
        kept_by_another,
        mapped,
        zipped,
        stepped_after_a_raise,
        remade_and_abandoned,
        from_python,
        dropped_in_python,
    ):
        check(case, (0, 3, 6), python[case.__name__])
