"""Run array kernels on seeded random views, on a poisoned heap, and compare them with stock.

The result, the error and every byte of the arguments' buffers must be stock's, and no more may
leak. Inputs that differ only in the sign or payload of a NaN are counted apart: LLVM leaves those
open. Compiling takes most of the time, so more inputs are cheap and more signatures are not.
The exit status says if anything differs.
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

from fuzz import ONE_THREAD
from fuzz_array_inputs import describe, draw
from fuzz_array_kernels import KERNELS
from support import cli
from support.sides import POISONED_HEAP, STOCK, Side
from support.worker import Worker

BATCH = 250
DTYPES = ("b1", "i1", "u1", "i2", "u2", "i4", "i8", "f4", "f8", "c8", "c16")


class Outcome(NamedTuple):
    """`result` and `buffers` take all NaNs as one. `bits` has them as they are."""

    error: str | None
    result: object
    buffers: list[int]
    bits: object
    misuse: list[str]
    leaks: int


def charge(ours, stock):
    """What counts against the pruner, if anything."""
    for field in ("error", "result", "buffers", "misuse"):
        if getattr(ours, field) != getattr(stock, field):
            return f"{field}: {getattr(ours, field)}, and on stock {getattr(stock, field)}"
    if ours.leaks > stock.leaks:
        return f"leaks {ours.leaks} blocks, and {stock.leaks} on stock"
    return None


def retyped(rng, signature):
    """With one dtype throughout, as to convert a NaN to an integer is undefined."""
    signature = re.sub(r"\b[iufc]\d+", rng.choice(DTYPES), signature)
    layouts = rng.choice(("A", "C", "F", "ACF"))
    signature = re.sub(r"[ACF]", lambda _: rng.choice(layouts), signature)
    return signature.replace("1F", "1C")


def on_both(workers, *request):
    for worker in workers:
        worker.start(*request)
    return [worker.finish() for worker in workers]


def first_fault(workers, seeds, tally):
    """The seed and the story of the first input on which the compiled kernel differs, if any."""
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        ours, stock = on_both(workers, "run", batch)
        for at, seed in enumerate(batch):
            if at in (len(ours), len(stock)):
                return seed, "stock dies" if at == len(stock) else "dies"
            if story := charge(ours[at], stock[at]):
                return seed, story
            tally["inputs"] += 1
            tally["raise"] += bool(stock[at].error)
            if ours[at].bits != stock[at].bits:
                tally["differ only within a NaN"] += 1
                cli.progress(f"    seed {seed} differs within a NaN")
    return None


def start(side, runner="fuzz_array_worker:Runner"):
    return Worker(side, runner, Path(__file__).parent, **POISONED_HEAP, **ONE_THREAD)


def check(workers, names, seeds, extra_signatures=0):
    """The faults and a tally. `workers` are ours and stock's."""
    faults, tally = [], Counter()
    for name in names:
        kernel, rng = KERNELS[name], random.Random(f"{name} {seeds[0]}")
        drawn = [retyped(rng, rng.choice(kernel.signatures)) for _ in range(extra_signatures)]
        for signature in dict.fromkeys([*kernel.signatures, *drawn]):
            title = f"{name}({signature})"
            cli.progress(title)
            compiled = on_both(workers, "compile", name, signature)
            if not all(compiled):
                if any(compiled) or signature in kernel.signatures:
                    faults.append(f"{title} does not compile")
                continue
            tally["signatures"] += 1
            if found := first_fault(workers, seeds, tally):
                seed, story = found
                inputs = draw(random.Random(f"{name} {seed}"), kernel.shapes, signature)
                faults.append("\n    ".join([f"{title}, seed {seed}: {story}", *describe(*inputs)]))
    return faults, tally


def main():
    parser = cli.parser(__doc__)
    cli.add_seeds(parser, 1000, "inputs for each signature")
    parser.add_argument(
        "--signatures", type=cli.positive, default=0, help="to draw for each kernel, beside its own"
    )
    cli.add_list(parser, "--kernels", KERNELS)
    options = parser.parse_args()
    seeds = cli.seeds(options)
    with start(Side("flow")) as ours, start(STOCK) as stock:
        faults, tally = check((ours, stock), options.kernels, seeds, options.signatures)
    print(*faults, ", ".join(f"{count} {what}" for what, count in tally.items()), sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
