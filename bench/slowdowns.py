"""List the kernels in bench/kernels that run over 1.1 times as long as on stock Numba.

Each kernel is compiled in a stock process and in one of ours, and their first results must agree.
The two then take turns on one core, and each side's time is the least CPU time of its turns. A
kernel that seems slower is measured again in two more pairs of processes, and is listed only if it
is slower in all three. The exit status is 1 if any is listed, or if a result differs.
"""

import math
import sys
from dataclasses import dataclass
from fnmatch import fnmatchcase
from statistics import geometric_mean

import numpy as np

from support import cli, kernels
from support.sides import STOCK, Side, stay_on_one_core
from support.worker import Worker, WorkerError

MAX_RATIO = 1.1
PAIRS = 3
TURN_SECONDS = 0.002
# Reordered sums and fused multiplications change the last digits. By the size of a float in bytes:
TOLERANCES = {4: 1e-4, 8: 1e-9}
RUNNER = "support.kernels:Runner"
VARIABLES = {
    "NUMBA_NUM_THREADS": "1",
    # Whether a large temporary costs page faults would depend on what the compiler has freed.
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}


@dataclass(frozen=True)
class Comparison:
    """The seconds that one call takes on each side, and whether the results agree."""

    stock: float
    ours: float
    agrees: bool

    @property
    def ratio(self) -> float:
        return self.ours / self.stock


def agree(stock: kernels.Array, ours: kernels.Array) -> bool:
    if (stock.shape, stock.dtype) != (ours.shape, ours.dtype):
        return False
    if stock.dtype.kind != "f":
        return np.array_equal(stock, ours)
    tolerance, scale = TOLERANCES[stock.itemsize], np.abs(stock).mean()
    return bool(np.isfinite(scale)) and np.allclose(ours, stock, tolerance, tolerance * scale)


def compare(name: str, stock: Worker, ours: Worker, turns: int) -> Comparison:
    sides = (stock, ours)
    agrees = agree(*(side.call("load", name) for side in sides))
    calls = math.ceil(TURN_SECONDS / max(side.call("seconds", 1) for side in sides))
    times = [[side.call("seconds", calls) for side in sides] for _ in range(turns)]
    stock_times, our_times = zip(*times, strict=True)
    return Comparison(min(stock_times), min(our_times), agrees)


def compare_in_new_processes(names: list[str], side: Side, turns: int) -> dict[str, Comparison]:
    found = {}
    with Worker(STOCK, RUNNER, **VARIABLES) as stock, Worker(side, RUNNER, **VARIABLES) as ours:
        for number, name in enumerate(names, 1):
            try:
                found[name] = compare(name, stock, ours, turns)
            except WorkerError as error:
                sys.exit(f"{name}: {error}")
            cli.progress(f"{number}/{len(names)} {name}: {found[name].ratio:.2f}")
    return found


def row(name: str, comparison: Comparison) -> list[str]:
    microseconds = (f"{seconds * 1e6:,.0f}" for seconds in (comparison.stock, comparison.ours))
    return [name, *microseconds, f"{comparison.ratio:.2f}"]


def main() -> None:
    parser = cli.parser(__doc__)
    parser.add_argument(
        "patterns", nargs="*", metavar="NAME", help="a part of a name, or a glob (default: all)"
    )
    parser.add_argument("--list", action="store_true", help="print the names, and run nothing")
    parser.add_argument("--all", action="store_true", help="print every kernel's times")
    parser.add_argument(
        "--turns", type=cli.positive, default=15, metavar="N", help="for each side (default: 15)"
    )
    args = parser.parse_args()

    known, chosen = kernels.load(), set()
    for pattern in map(cli.word, args.patterns or ["*"]):
        matches = {name for name in known if pattern in name or fnmatchcase(name, pattern)}
        if not matches:
            parser.error(f"no kernel matches {pattern!r}; --list prints their names")
        chosen |= matches
    names = [name for name in known if name in chosen]
    if args.list:
        print(*names, sep="\n")
        return

    stay_on_one_core()
    latest: dict[str, Comparison] = {}
    slower, wrong = names, set()
    for _ in range(PAIRS):
        found = compare_in_new_processes(slower, Side("flow"), args.turns)
        latest |= found
        wrong |= {name for name in found if not found[name].agrees}
        slower = [name for name in found if found[name].ratio > MAX_RATIO]
        if not slower:
            break

    if shown := names if args.all else slower:
        shown = sorted(shown, key=lambda name: -latest[name].ratio)
        header = ["kernel", "stock, µs", "ours, µs", "ours / stock"]
        cli.print_table(header, [row(name, latest[name]) for name in shown])
    for name in sorted(wrong):
        print(f"{name}: the result differs from stock's")
    mean = geometric_mean(each.ratio for each in latest.values())
    print(f"{len(slower)} of {len(names)} kernels take over {MAX_RATIO} times as long as on stock.")
    print(f"Time / stock's, geometric mean: {mean:.2f}")
    sys.exit(1 if slower or wrong else 0)


if __name__ == "__main__":
    main()
