"""Compile seeded random hashes, and check that each integer result is Python's or NumPy's.

A program's arithmetic is spread over helpers, and its state lives in a variable, an array or an
instance. It counts against the pruner if a result is a third thing, unless LLVM has folded it
before our first run, so that stock gives one too. It also counts if stock's results are all
Python's or all NumPy's, and ours are neither. The exit status says if any does.
"""

import random
import re
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

import numpy as np

from fuzz import main
from support.sides import STOCK, Side
from support.worker import Worker

# `{x}` may overflow, and `<x>` is read by an operation for which its sign matters.
GROWS = [
    "{{h * K} + c}",
    "{(h ^ c) * K}",
    "{{h * h} + c}",
    "{{c * K} ^ {h * 31}}",
    "{{c * c} + 1}",
    "{c * K}",
    "{{K * (h & 0xFFFFFFFF)} + (<h> >> 32)}",
    "{h + {c * K}}",
    "{{h * c} + K}",
    "{{h + h} + {h + c}}",
]
READS = ["<v> % M", "<v> % M", "<v> // M", "<v> // 16", "<v> >> 32", "v & 0xFFFFFFFF", "v"]
ENDS = [*READS[:5], "int(<v> > 1000)", "min(<v>, 12345)", "abs(<v>) % M"]
FACTORS = [31, 131, 1664525, 2654435761, 3039177861, 1099511628211, 6364136223846793005]
MODULI = [1000, 1009, 2**31 - 1, 4294967291, 2**32, 2**61 - 1]
ITEMS = ["text[i]", "words[i]", "longs[i]", "longs[i] & 0xFFFFFFFF", "i", "small(i)[1]"]
STATES = [
    ("h = SEED", "h", "h = NEXT"),
    ("h = longs[0]", "h", "h = NEXT"),
    ("h = np.int64(words[0])", "h", "h = NEXT"),
    ("cell = np.full(1, SEED)", "cell[0]", "cell[0] = stored(NEXT)"),
    ("cell = pair(SEED)", "cell[0]", "cell = pair(NEXT)"),
    ("box = Box(SEED)", "box.h", "box.h = stored(NEXT)"),
]
PROGRAM = """
@jit
def grow(h, c): return GROW
@jit
def read(v): return READ
@jit
def both(h, c):
    v = GROW
    return READ
@jit
def end(v): return END
@jit
def main(text, words, longs, results):
    START
    for i in range(COUNT):
        c = int64(ITEM)
        STEP
        results[2 * i] = stored(H)
        results[2 * i + 1] = stored(end(LAST))
"""
LIBRARY = """
@jit
def pair(h):
    new = np.empty(2, np.int64)
    new[0], new[1] = stored(h), 1
    return new
@jit
def small(i):
    new = np.zeros(4, np.uint8)
    new[i & 3] = 200
    return new
class Box:
    def __init__(self, h): self.h = h
"""
BITS = np.random.default_rng(0).integers(-(2**63), 2**63, 12)
RESULTS = 2 * len(BITS)
ARGUMENTS = BITS.astype(np.uint8), BITS.astype(np.uint32), BITS


def program(seed):
    rng = random.Random(seed)
    start, state, step = rng.choice(STATES)
    following = rng.choice(["read(grow(H, c))", "both(H, c)"])
    parts = {
        "GROW": rng.choice(GROWS),
        "READ": rng.choice(READS),
        "END": rng.choice(ENDS),
        "START": start,
        "STEP": step,
        "NEXT": following,
        "LAST": rng.choice(["H", "grow(H, c)"]),
        "H": f"int64({state})",
        "ITEM": rng.choice(ITEMS),
        "COUNT": rng.choice(["len(text)", "8"]),
        "SEED": f"int64({rng.choice([1, 17, 123456789])})",
        "K": str(rng.choice(FACTORS)),
        "M": str(rng.choice(MODULI)),
    }
    source = PROGRAM
    for hole, text in parts.items():
        source = re.sub(rf"\b{hole}\b", text, source)
    return source


def wrapped(number):
    return (number + 2**63) % 2**64 - 2**63


def interpreted(source, signed, grown):
    scope = {"np": np, "jit": lambda function: function, "int64": int, "stored": wrapped}
    scope |= {"signed": signed, "grown": grown}
    text = re.sub(r"<(\w)>", r"signed(\1)", source).replace("{", "grown(").replace("}", ")")
    exec(LIBRARY + text, scope)
    results = [0] * RESULTS
    scope["main"](*ARGUMENTS, results)
    return results


def is_wholly_right(source, results):
    """Python's count only while no number needs more than 64 bits."""

    def bounded(number):
        if not -(2**63) <= number < 2**64:
            raise OverflowError
        return number

    with suppress(OverflowError):
        if results == interpreted(source, int, bounded):
            return True
    return results == interpreted(source, wrapped, wrapped)


def follows_the_rule(source, results):
    """Whether some choice between Python and NumPy, for each sign that is read, gives them."""

    def attempt(choices):
        turns = iter(choices)
        found = interpreted(
            source,
            lambda it: it if it >= 2**63 and next(turns, False) else wrapped(it),
            lambda it: it if 0 <= it < 2**64 else wrapped(it),
        )
        return next((at for at in range(RESULTS) if found[at] != results[at]), RESULTS)

    # A result rests on at most three more choices than the one before it.
    choices = ()
    for _ in range(3 * RESULTS):
        reached, best = max((attempt(choices + it), it) for it in product([True, False], repeat=4))
        if reached == RESULTS:
            return True
        choices += best[:1]
    return False


def compiled(seeds):
    """Runs in a worker."""
    from numba import int64, njit
    from numba.experimental import jitclass

    inner = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
    library = {"np": np, "int64": int64, "stored": int64}
    library["jit"] = lambda function: (njit if function.__name__ == "main" else inner)(function)
    exec(LIBRARY, library)
    library["Box"] = jitclass(library["Box"], [("h", int64)])
    results = []
    for seed in seeds:
        scope = dict(library)
        text = re.sub(r"<(\w)>", r"\1", program(seed)).translate(str.maketrans("{}", "()"))
        exec(text, scope)
        scope["main"](*ARGUMENTS, found := np.zeros(RESULTS, np.int64))
        results.append(found.tolist())
    return results


def verdict(source, ours, stock):
    is_right = follows_the_rule(source, ours)
    if not is_right:
        is_folded = ours == stock or ("both(int" in source and not follows_the_rule(source, stock))
        return "are a third thing, as on stock" if is_folded else "count against the pruner"
    if ours == stock:
        return "are right, as on stock"
    if is_wholly_right(source, stock) and not is_wholly_right(source, ours):
        return "count against the pruner"
    if is_wholly_right(source, stock):
        is_numpys = ours == interpreted(source, wrapped, wrapped)
        return (
            "are NumPy's, and Python's on stock"
            if is_numpys
            else "are Python's, and NumPy's on stock"
        )
    return "are right, and mixed or a third thing on stock"


def check(seeds, mode="flow"):
    """Prints a summary, and returns the seeds in each of its classes."""
    here = Path(__file__).parent
    with Worker(Side(mode), "fuzz_arithmetic", here) as ours:
        with Worker(STOCK, "fuzz_arithmetic", here) as stock:
            ours.start("compiled", seeds)
            theirs = stock.call("compiled", seeds)
        results = zip(seeds, ours.finish(), theirs, strict=True)
    classes = {"count against the pruner": []}
    for seed, *pair in results:
        classes.setdefault(verdict(program(seed), *pair), []).append(seed)
    for label, members in classes.items():
        print(f"{len(members)} {label}", *members[:30])
    return classes


if __name__ == "__main__":
    main(__doc__, program, check)
