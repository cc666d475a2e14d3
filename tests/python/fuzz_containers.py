"""Run seeded random operations on typed lists, dicts and sets, and compare them with stock.

Each container is driven by one compiled loop over the operations, so that LLVM may merge and move
them. Every result, the order of the items and every error must be stock's, on a poisoned heap.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

import numpy as np
from numba import njit, typed, types
from numba.typed import List

from fuzz_arrays import on_both, start
from support import cli
from support.sides import STOCK, Side

MODULUS = 2**61 - 1
# Integers that differ by the modulus have one hash, and so do -1 and -2.
AWKWARD = [-1, -2, 0, MODULUS, -MODULUS, 2 * MODULUS, MODULUS - 1, 2**63 - 1, -(2**63)]
FLOATS = np.array([0.0, -0.0, 1.0, np.inf, 0.5])
ROWS = np.arange(21.0).reshape(7, 3)
same = njit(lambda n: n)


@njit
def text(n):
    """Short, long and empty ones, and equal ones whose characters are stored in two widths."""
    word = chr(97 + n % 26) * (n % 11) + chr(40 + n // 26 % 200)[: n % 7]
    return (word + "\u20ac")[: len(word)] if n % 3 == 0 else word


KEYS = {
    "integer": same,
    "unsigned": njit(lambda n: np.uint64(n)),
    "float": njit(lambda n: FLOATS[n % 5] if n % 3 == 0 else n / 4),
    "padded": njit(lambda n: (np.int8(n), n // 3, n % 2 == 0)),
    "string": text,
    "mixed": njit(lambda n: (n % 5, text(n // 5))),
}
# How to make one from a number, and a number from one. The signatures unwrap what `get` returns.
ITEMS = {
    "integer": (same, njit("i8(i8)")(lambda it: it)),
    "padded": (
        njit(lambda n: (np.int16(n), n / 2)),
        njit("i8(Tuple((i2, f8)))")(lambda it: it[0] + int(it[1] % 9)),
    ),
    "array": (njit(lambda n: ROWS[n % 7].copy()), njit("i8(f8[::1])")(lambda it: int(it[1]))),
}


def dicts(key, value, number):
    @njit
    def run(d, steps, log, place):
        while place[0] < len(steps):
            at = place[0]
            place[0] += 1
            action, n = steps[at]
            k = key(n)
            if action < 5:
                d[k] = value(at)
            elif action == 5:
                d[k] = value(number(d[k]) + 1)
            elif action == 6:
                log[at] = number(d.get(k, value(0))) + (k in d) + (key(0) in d)
            elif action == 7:
                log[at] = number(d.pop(k))
            elif action == 8:
                log[at] = number(d.popitem()[1]) + len(d)
            elif n % 16 == 0:
                for other, item in d.items():
                    log[at] = log[at] * 31 % 1_000_003 + hash(other) % 1009 + number(item)
                    if n % 64 == 0 and log[at] % 7 == 0:
                        d[k] = value(at)

    return njit(lambda: {key(0): value(0)}), run


def sets(key, *_):
    from numba.typed import Set

    @njit
    def run(s, steps, log, place):
        while place[0] < len(steps):
            at = place[0]
            place[0] += 1
            action, n = steps[at]
            if action < 5:
                s.add(key(n))
            elif action < 8:
                log[at] = 2 * len(s) + (key(n) in s)
            elif action == 8:
                s.discard(key(n))
            elif n % 16 == 0:
                for other in s:
                    log[at] = log[at] * 31 % 1_000_003 + hash(other) % 1009
                    if n % 64 == 0 and log[at] % 7 == 0:
                        s.add(key(n))

    kind = types.unicode_type if key is text else types.int64
    return njit(lambda: Set.empty(kind)), run


def lists(_, value, number):
    @njit
    def run(items, steps, log, place):
        while place[0] < len(steps):
            at = place[0]
            place[0] += 1
            action, n = steps[at]
            index = n % (2 * len(items) + 3) - len(items) - 1
            if action < 3 + at // 100 % 2 * 2:
                items.append(value(at))
            elif action < 5:
                log[at] = number(items.pop())
            elif action == 5:
                items[index] = value(number(items[-1]) + at)
            elif action == 6:
                log[at] = number(items[index]) + number(items[0])
            elif action == 7:
                log[at] = number(items.pop(index)) + items._allocated()
            elif action == 8 and n % 8:
                items._make_mutable()
            elif action == 8:
                items._make_immutable()
            elif n % 8 == 0:
                for item in items:
                    log[at] = log[at] * 31 % 1_000_003 + number(item)
                    if n % 32 == 0 and log[at] % 7 == 0:
                        items.append(item)

    return njit(lambda: List([value(0)])), run


CASES = {
    "dict-integer": (dicts, "integer", "integer"),
    "dict-unsigned": (dicts, "unsigned", "padded"),
    "dict-float": (dicts, "float", "integer"),
    "dict-padded": (dicts, "padded", "array"),
    "dict-string": (dicts, "string", "integer"),
    "dict-mixed": (dicts, "mixed", "array"),
    "list-integer": (lists, "integer", "integer"),
    "list-padded": (lists, "integer", "padded"),
    "list-array": (lists, "integer", "array"),
}
if hasattr(typed, "Set"):
    CASES |= {f"set-{key}": (sets, key, "integer") for key in ("integer", "string")}


def draw(seed):
    """One seed in 25 outgrows indices of two bytes."""
    rng = np.random.default_rng(seed)
    count, spread = (70_000, 10**6) if seed % 25 == 1 else (600, rng.choice([8, 100, 2000]))
    numbers = rng.integers(-spread // 4, spread, count)
    numbers = np.where(rng.random(count) < 0.1, rng.choice(AWKWARD, count), numbers)
    actions = rng.integers(10, size=count)
    actions[600:-50] %= 7
    return np.column_stack((actions, numbers))


def outcomes(name, seeds):
    """Runs in a worker. For each seed, the results and the errors."""
    kind, key, item = CASES[name]
    make, run = kind(KEYS[key], *ITEMS[item])
    found = []
    for steps in map(draw, seeds):
        container, log, place, errors = make(), np.zeros(len(steps), int), np.zeros(1, int), []
        while place[0] < len(steps):
            try:
                run(container, steps, log, place)
            except (LookupError, ValueError, RuntimeError) as error:
                errors.append((int(place[0]), repr(error)))
        found.append((log.tolist(), errors))
    return found


def check(workers, name, seeds):
    """The seeds that differ from stock, and the kinds of error that occurred."""
    ours, stock = on_both(workers, "outcomes", name, seeds)
    errors = {error.partition("(")[0] for _, raised in stock for _, error in raised}
    return [seed for seed, a, b in zip(seeds, ours, stock, strict=True) if a != b], errors


def main():
    parser = cli.parser(__doc__)
    cli.add_seeds(parser, 200, "for each container")
    cli.add_list(parser, "--containers", CASES)
    options = parser.parse_args()
    seeds, faults = cli.seeds(options), 0
    with start(Side("flow"), "fuzz_containers") as ours, start(STOCK, "fuzz_containers") as stock:
        for name in options.containers:
            differing, errors = check((ours, stock), name, seeds)
            print(f"{name}: seeds that differ: {differing}; errors seen: {sorted(errors)}")
            faults += len(differing)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
