"""Check the shares of time that the profile gives, and what it costs.

known  Programs whose lines do the same work 1, 3 and 6 times, against that split.
perf   Each program, against what `perf` finds in code without counters. It needs perf and binutils.
cost   How much each program is slowed by sampling alone, and by the whole profile; and how
       far the time that the profile shows is from the program's own.
"""

import os
import runpy
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

# Idle threads spin, and the benchmark would count that as the time of a call.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from numba import njit

import refprune
from support import cli, perf_lines

BENCH = Path(__file__).parent
SPLIT = {"# 1": 0.1, "# 3": 0.3, "# 6": 0.6}
ROUNDS = 21


def prepared(program: Path) -> Callable[[], Any]:
    function, arguments = runpy.run_path(str(program))["make"]()
    function(*arguments)
    return partial(function, *arguments)


def time_of(call: Callable[[], Any], seconds: float) -> float:
    """The CPU time of one call, over at least that many seconds."""
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        call()
        calls += 1
    return spent / calls


def profiled(program: Path, seconds: float) -> list[refprune.Row]:
    with refprune.profile():
        call = prepared(program)
        with refprune.profile() as warm:
            time_of(call, seconds)
    return warm.rows


def known(program: Path, seconds: float) -> list[str]:
    rows = profiled(program, seconds)
    found = {mark: sum(row.share for row in rows if row.source.endswith(mark)) for mark in SPLIT}
    error = max(abs(found[mark] - SPLIT[mark]) for mark in SPLIT)
    return [*(f"{share:.1%}" for share in found.values()), f"{100 * error:.1f}"]


def against_perf(program: Path, seconds: float) -> list[str]:
    theirs = perf_lines.shares(program, seconds)
    lost = theirs.pop(None, 0)
    theirs = {line: share / (1 - lost) for line, share in theirs.items()}
    ours: dict[int | None, float]
    ours = {row.line: row.share for row in profiled(program, seconds) if row.line}
    gap = max(abs(ours.get(line, 0) - theirs.get(line, 0)) for line in {*ours, *theirs})
    firsts = (next(iter(side.items())) for side in (ours, theirs))
    return [*(f"{line} ({share:.0%})" for line, share in firsts), f"{100 * gap:.1f}", f"{lost:.0%}"]


def cost(program: Path, seconds: float) -> list[str]:
    plain = prepared(program)
    with refprune.profile():
        counted, start_clock = prepared(program), njit(lambda: None)
        start_clock()
    ratios, turn = [], seconds / ROUNDS
    for _ in range(ROUNDS):
        alone = time_of(plain, turn)
        with refprune.profile() as measured:
            start_clock()
            sampled, start = time_of(plain, turn), time.process_time()
            with_counters = time_of(counted, turn)
            calls = (time.process_time() - start) / with_counters
        ratios.append([it / alone - 1 for it in (sampled, with_counters, measured.seconds / calls)])
    return [f"{statistics.median(column):+.1%}" for column in zip(*ratios, strict=True)]


PARTS = {
    "known": (known, ["10%", "30%", "60%", "worst error"]),
    "perf": (against_perf, ["first line", "perf's", "widest gap", "perf has no line"]),
    "cost": (cost, ["sampling", "with counters", "shown"]),
}


def main() -> None:
    parser = cli.parser(__doc__)
    cli.add_list(parser, "--parts", PARTS)
    parser.add_argument("--seconds", type=cli.positive, default=3, help="for each run (3)")
    parser.add_argument("programs", nargs="*", type=Path, help="each has make() (arrays, calls)")
    options = parser.parse_args()
    if missing := [str(path) for path in options.programs if not path.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    usual = sorted(path for kind in ("arrays", "calls") for path in BENCH.glob(f"{kind}/*.py"))
    warnings.simplefilter("ignore")
    for part in options.parts:
        measure, header = PARTS[part]
        programs = sorted(BENCH.glob("kernels/split/*.py")) if part == "known" else options.programs
        rows = []
        for program in programs or usual:
            rows.append([program.stem, *measure(program, options.seconds)])
            cli.progress(" ".join(rows[-1]))
        cli.print_table([part, *header], rows)


if __name__ == "__main__":
    main()
