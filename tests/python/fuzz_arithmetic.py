"""Compile seeded random hashes, and check that each integer result is Python's or NumPy's.

A program's arithmetic is spread over helpers, and its state lives in a variable, an array or an
instance. A result counts against the pruner if it is a third thing, unless stock gives that very
number: LLVM has then folded it before our first run. It also counts if stock's result is wholly
Python's or wholly NumPy's, and ours is neither. The exit status says if any does.
"""

import random
import re
import sys
from itertools import product
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

import numpy as np

from support import cli
from support.sides import MODES, STOCK, Side
from support.worker import Worker

# `{x}` may overflow, and `<x>` is read by an operation for which its sign matters.
GROWS = [
    "{{h * K} + c}",
    "{(h ^ c) * K}",
    "{{h * h} + c}",
    "{{c * K} ^ {h * 31}}",
    "{{c * c} + 1}",
    "{c * K}",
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
def main(text, words, longs):
    START
    total = 0
    for i in range(COUNT):
        c = int64(ITEM)
        STEP
        total = stored({{total * 3} + end(LAST)}) & 0xFFFFFFFFFFFF
    return total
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
BITS = np.random.default_rng(0).integers(-(2**63), 2**63, 40)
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


def interpreted(source, unsigned):
    """`unsigned` says, for `read` and for `end`, whether a number of 64 bits is read as Python's."""
    before, after = source.split("def end")
    text = before.replace("<v>", "first(v)") + "def end" + after.replace("<v>", "second(v)")
    text = text.replace("{", "grown(").replace("}", ")")
    readers = [int if each else wrapped for each in unsigned]
    scope = dict(zip(("first", "second"), readers, strict=True))
    scope |= {"np": np, "jit": lambda function: function, "int64": int, "stored": wrapped}
    scope["grown"] = lambda number: number if 0 <= number < 2**64 else wrapped(number)
    exec(LIBRARY + text, scope)
    return scope["main"](*ARGUMENTS)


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
        exec(program(seed).replace("<v>", "v").translate(str.maketrans("{}", "()")), scope)
        results.append(scope["main"](*ARGUMENTS))
    return results


def verdict(source, ours, stock):
    choices = list(product([False, True], repeat=2))
    allowed = {choice: interpreted(source, choice) for choice in choices}
    whole = allowed[choices[0]], allowed[choices[-1]]
    if stock in whole and ours not in whole or ours not in (stock, *allowed.values()):
        return "count against the pruner"
    if ours not in allowed.values():
        return "are a third thing, as on stock"
    if stock not in allowed.values():
        return "are right, and a third thing on stock"
    return "are right, as on stock" if ours == stock else "are right, as stock's other answer is"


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


def main():
    parser = cli.parser(__doc__)
    parser.add_argument("--count", type=cli.positive, default=500, help="programs to run (500)")
    parser.add_argument("--seed", type=int, default=0, help="the first seed (0)")
    parser.add_argument("--mode", type=cli.word, choices=MODES, default="flow", help="(flow)")
    parser.add_argument("--show", action="store_true", help="print the programs instead")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    if options.show:
        print(*(f"# seed {seed}{program(seed)}" for seed in seeds), sep="\n")
    else:
        sys.exit(bool(check(seeds, options.mode)["count against the pruner"]))


if __name__ == "__main__":
    main()
