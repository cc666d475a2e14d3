"""Time the pass alone on the modules from capture.py, on each side.

The sides are PyPI's wheel (`stock`), llvmlite built here at -O2 with its own C++ pass and our LLVM
(`cxx`: fetched and built into build/ on first use), and our three modes.

Every side is driven through llvmlite in the same way. A module is parsed and cloned, and pass
builders are made, outside the clock. An empty pass manager then runs on the clone twice, and one
that holds only the pruner once, as Numba would run it: on each function or on the module. The
pass's time is the least CPU time of the pruner's runs less the least of the second empty runs,
which takes out llvmlite's registration of analyses and instrumentation. The dominator trees that
the C++ asks for count as its own. The sides take turns, module by module, on one core.
"""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import capture
from support import cli, fetch
from support.sides import MODES, Side, stay_on_one_core
from support.worker import Worker

BASELINES = ("stock", "cxx")


def time_sides(sides: list[str], modules: list[Path], repeat: int) -> dict[str, Counter[str]]:
    """For each side, the nanoseconds that each stage took, and the empty managers."""
    totals = {side: Counter[str]() for side in sides}
    stay_on_one_core()
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(Side(side), "support.pruning")) for side in sides]
        for done, module in enumerate(modules):
            if done % 200 == 0:
                cli.progress(f"{done} of {len(modules)} modules")
            stage = capture.stage_of(module)
            for worker in workers:
                full, empty = worker.call("time_pass", str(module), stage, repeat)
                totals[worker.side.name][stage] += round((full - empty) * 1e9)
                totals[worker.side.name]["empty"] += round(empty * 1e9)
    return totals


def main() -> None:
    parser = cli.parser(__doc__)
    cli.add_list(parser, "--sides", (*BASELINES, *MODES))
    capture.add_arguments(parser)
    parser.add_argument("--every", type=cli.positive, default=1, help="time each Nth module (1)")
    parser.add_argument("--repeat", type=cli.positive, default=3, help="runs of each module (3)")
    options = parser.parse_args()
    fetch.cxx_if_among(options.sides)
    modules = capture.captured(options.captured, options.modules)[:: options.every]
    totals = time_sides(options.sides, modules, options.repeat)

    both = {side: each["function"] + each["module"] for side, each in totals.items()}
    baselines = [side for side in BASELINES if side in totals]
    rows = [
        [
            side,
            *(f"{ns / 1e6:,.1f}" for ns in (each["function"], each["module"], both[side])),
            *(f"{both[baseline] / both[side]:.2f}" for baseline in baselines),
            f"{each['empty'] / 1e6:,.1f}",
        ]
        for side, each in totals.items()
    ]
    times = ["function stage, ms", "module stages, ms", "all, ms"]
    speeds = [f"speed / {baseline}" for baseline in baselines]
    cli.print_table([f"{len(modules):,} modules", *times, *speeds, "subtracted, ms"], rows)


if __name__ == "__main__":
    main()
