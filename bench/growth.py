"""How the pass's time, memory and output grow on families.py and module_families.py.

Each member is pruned in a new process, by a module pass manager, on a stack of 256 KiB.

time    CPU time less that of an empty manager; the least of up to 5 runs. The two sizes take
        turns on one core.
memory  The pages that the first run touches, on a new heap that gives none back, and on its stack.
        Less than 64 KiB counts as 64 KiB in the ratio, since pages are too coarse to tell.
output  Instructions after pruning for each one before, at the size where that is most.

Our modes must take under a second at the larger size, and at most 25 times the time and 12 times
the memory of the smaller, with an output of at most 3. doubling_getters also runs at size 18, where
a blow-up can still be measured, and must take under half a second there. The exit status says if
all that holds. A run is stopped at a time limit.
"""

import signal
import sys
from contextlib import ExitStack
from dataclasses import replace

from support import cli, fetch
from support.footprint import FAMILIES, Footprint
from support.pruning import LIMIT
from support.sides import MODES, Side, stay_on_one_core
from support.worker import Worker, WorkerError

MAX_SECONDS, MAX_TIME_RATIO, MAX_MEMORY_RATIO, MAX_GROWTH = 1, 25, 12, 3
DOUBLING, DOUBLING_SIZE, DOUBLING_SECONDS = "doubling_getters", 18, 0.5
SAFE_MODES = ("classic", "flow")
RESOLUTION = 64 * 1024
MEMBER = "support.footprint:Member"


def footprints(
    side: str, family: str, sizes: list[int], limit: int = LIMIT, repeat: int = 5, seconds: int = 60
) -> list[Footprint | None]:
    """One for each of the ascending sizes, or None from the first that reached the time limit."""
    best: dict[int, Footprint] = {}
    with ExitStack() as stack:
        workers = {n: stack.enter_context(Worker(Side(side), MEMBER)) for n in sizes}
        for size, worker in workers.items():
            worker.call("load", family, size)
        for _ in range(repeat):
            try:
                for size, worker in workers.items():
                    run = worker.call("prune", limit, seconds)
                    first = best.get(size, run)
                    best[size] = replace(first, seconds=min(first.seconds, run.seconds))
            except WorkerError as error:
                if error.status != -signal.SIGPROF:
                    raise
                break
            if run.seconds > 2 * MAX_SECONDS:
                break
    return [best.get(size) for size in sizes]


def judge(small: Footprint | None, large: Footprint | None, stopped: str) -> tuple[list[str], bool]:
    """The cells of one row, and whether it is within the limits."""
    times = [f"{each.seconds * 1e3:,.2f}" if each else stopped for each in (small, large)]
    sizes = [f"{each.bytes // 1024:,}" if each else "" for each in (small, large)]
    if not (small and large):
        return [*times, "", *sizes, "", "", ""], False
    slower = large.seconds / small.seconds
    bigger = max(large.bytes, RESOLUTION) / max(small.bytes, RESOLUTION)
    within = large.seconds < MAX_SECONDS and slower <= MAX_TIME_RATIO and bigger <= MAX_MEMORY_RATIO
    growth = max(small.growth, large.growth)
    cells = [
        *times,
        f"{slower:.1f}",
        *sizes,
        f"{bigger:.1f}",
        f"{growth:.2f}",
        f"{large.removed:,}",
    ]
    return cells, within and growth <= MAX_GROWTH


def judge_doubling(side: str, limit: int, seconds: int) -> tuple[list[str], bool]:
    (run,) = footprints(side, DOUBLING, [DOUBLING_SIZE], limit, seconds=seconds)
    if run is None:
        return [f"> {seconds * 1000:,}", ""], False
    within = run.seconds < DOUBLING_SECONDS and run.growth <= MAX_GROWTH
    return [f"{run.seconds * 1e3:,.2f}", f"{run.growth:.2f}"], within


def main() -> None:
    parser = cli.parser(__doc__)
    cli.add_list(parser, "--families", FAMILIES)
    cli.add_list(parser, "--sides", ("stock", "cxx", *MODES), ("stock", "classic", "flow"))
    parser.add_argument("--size", type=cli.positive, default=1000, help="the smaller size (1000)")
    parser.add_argument("--limit", type=cli.positive, default=LIMIT, help="subgraph_limit (1000)")
    parser.add_argument("--seconds", type=cli.positive, default=3, help="the time limit (3)")
    options = parser.parse_args()
    fetch.cxx_if_among(options.sides)
    stay_on_one_core()
    n, m = options.size, options.size * 10
    rows, beyond = [], []
    for family in options.families:
        cli.progress(family)
        for side in options.sides:
            small, large = footprints(side, family, [n, m], options.limit, seconds=options.seconds)
            cells, within = judge(small, large, f"> {options.seconds * 1000:,}")
            rows.append([family, side, *cells])
            if side in SAFE_MODES and not within:
                beyond.append(f"{family} ({side})")
    columns = [
        f"{unit}, {size}" for unit in ("ms", "KiB") for size in (f"{n:,}", f"{m:,}", "ratio")
    ]
    cli.print_table(["family", "side", *columns, "output", f"removed, {m:,}"], rows)
    if DOUBLING in options.families:
        name = f"{DOUBLING} at {DOUBLING_SIZE}"
        judged = {
            side: judge_doubling(side, options.limit, options.seconds) for side in options.sides
        }
        cli.print_table([name, "ms", "output"], [[side, *judged[side][0]] for side in judged])
        beyond += [
            f"{name} ({side})" for side in SAFE_MODES if side in judged and not judged[side][1]
        ]
    if beyond:
        sys.exit(f"beyond the limits: {', '.join(beyond)}")


if __name__ == "__main__":
    main()
