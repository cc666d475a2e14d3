"""Count what Numba's own tests of exceptions leak, on stock and on refprune.

Numba's authors call `disable_leak_check()` in a test where an exception leaks. Each such test runs
on both sides, on a poisoned heap, and leaks if more objects are alive after it than before. The
tests that still leak on ours are listed. The exit status is 1 if a test fails that passes on stock.
"""

import sys
from collections.abc import Iterator

from support import cli
from support.sides import MODES, POISONED_HEAP, STOCK, Side
from support.worker import Worker, WorkerError

MODULES = (
    "listobject lists typedlist dictobject heapq dyn_array array_manipulation indexing struct_ref "
    "sets polynomial"
).split()
Leaks = dict[str, int | None]


def start(side: Side) -> Worker:
    return Worker(side, "support.leaky_tests", NUMBA_NRT_STATS="1", **POISONED_HEAP)


def run(side: Side, tests: list[str]) -> Leaks:
    """Each test's leak, or None if it fails. A crash loses one test."""
    leaks: Leaks = {}
    while len(leaks) < len(tests):
        with start(side) as worker:
            for test in tests[len(leaks) :]:
                try:
                    leaks[test] = worker.call("run", test)
                except WorkerError as error:
                    cli.progress(f"{test}: {error}")
                    leaks[test] = None
                    break
    return leaks


def leaking(leaks: Leaks) -> set[str]:
    return {test for test, count in leaks.items() if count and count > 0}


def newly_failing(stock: Leaks, ours: Leaks) -> Iterator[str]:
    return (test for test in stock if ours[test] is None and stock[test] is not None)


def row(name: str, stock: Leaks, ours: Leaks) -> list[str]:
    groups = (stock, leaking(stock), leaking(ours), list(newly_failing(stock, ours)))
    return [name, *(str(len(group)) for group in groups)]


def main() -> None:
    parser = cli.parser(__doc__)
    cli.add_list(parser, "--suites", MODULES)
    parser.add_argument("--mode", type=cli.word, choices=MODES, default="flow", help="(flow)")
    parser.add_argument("--every", type=cli.positive, default=1, help="run each Nth test (1)")
    options = parser.parse_args()
    with start(STOCK) as worker:
        found = {name: worker.call("find", name)[:: options.every] for name in options.suites}
    tests = [test for each in found.values() for test in each]
    cli.progress(f"{len(tests)} tests, on stock and then in {options.mode} mode")
    stock, ours = run(STOCK, tests), run(Side(options.mode), tests)

    rows = [
        row(name, {test: stock[test] for test in each}, {test: ours[test] for test in each})
        for name, each in found.items()
    ]
    header = ["suite", "tests", "leak: stock", f"leak: {options.mode}", "newly fail"]
    cli.print_table(header, [*rows, row("all", stock, ours)])
    if remaining := sorted(leaking(ours)):
        rows = [[t.removeprefix("numba.tests."), str(stock[t]), str(ours[t])] for t in remaining]
        cli.print_table(["objects still leaked by", "stock", options.mode], rows)
    if leaking(stock):
        share = len(leaking(stock) & leaking(ours)) / len(leaking(stock))
        print(f"{share:.0%} of the tests that leak on stock still leak")
    sys.exit("\n".join(f"fails: {test}" for test in newly_failing(stock, ours)) or 0)


if __name__ == "__main__":
    main()
