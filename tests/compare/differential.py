"""Check that `upstream` mode gives the same IR and the same four statistics as PyPI's wheel.

There are three sets, and each of the four subpasses must fire in each:

files     tests/ir/edge_* and fault_*, with every mask, several limits and both pass managers
captured  modules from capture.py, as Numba would prune them, and again with another mask and limit
random    seeded random functions, each with a mask, a limit and a pass manager of its own

The input of each mismatch is written to build/mismatches.
"""

import difflib
import itertools
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import capture
from random_ir import random_module
from support import cli
from support.pruning import ALL, LIMIT, parse
from support.sides import BUILD, ROOT, STOCK, Side
from support.worker import Worker

SUBPASSES = ("per block", "diamond", "fanout", "fanout+raise")
STAGES = ("module", "function")
SMALL_LIMITS = (0, 1, 2, 3, 4, 6, 9, 14, 25)


@dataclass(frozen=True)
class Case:
    name: str
    source: str = field(repr=False)
    stage: str
    mask: int
    limit: int


@dataclass
class Comparison:
    cases: int = 0
    removed: list[int] = field(default_factory=lambda: [0] * len(SUBPASSES))
    mismatches: dict[Case, str] = field(default_factory=dict)

    def problems(self) -> list[str]:
        idle = [name for name, count in zip(SUBPASSES, self.removed, strict=True) if not count]
        shortest = sorted(self.mismatches, key=lambda case: len(case.source))[:3]
        return [
            *(f"the {name} subpass never fired" for name in idle),
            *(f"{case}\n{self.mismatches[case]}" for case in shortest),
        ]


def file_cases() -> Iterator[Case]:
    paths = sorted(
        path for kind in ("edge", "fault") for path in ROOT.glob(f"tests/ir/{kind}_*.ll")
    )
    limits = (1, 3, 4, LIMIT)
    for path, stage, mask, limit in itertools.product(paths, STAGES, range(ALL + 1), limits):
        yield Case(path.stem, path.read_text(), stage, mask, limit)


def captured_cases(modules: Iterable[Path]) -> Iterator[Case]:
    for path in modules:
        rng = random.Random(path.name)
        for mask, limit in ((ALL, LIMIT), (rng.randrange(1, ALL + 1), rng.choice(SMALL_LIMITS))):
            yield Case(path.stem, str(path), capture.stage_of(path), mask, limit)


def random_cases(seeds: Iterable[int]) -> Iterator[Case]:
    for seed in seeds:
        rng = random.Random(f"options {seed}")
        mask = rng.choice((ALL, rng.randrange(ALL + 1)))
        limit = rng.choice((LIMIT, rng.choice(SMALL_LIMITS)))
        yield Case(f"seed_{seed}", random_module(seed), rng.choice(STAGES), mask, limit)


def compare(cases: Iterable[Case], mode: str = "upstream") -> Comparison:
    result = Comparison()
    with Worker(STOCK, "support.pruning") as stock, Worker(Side(mode), "support.pruning") as ours:
        for case in cases:
            for worker in (stock, ours):
                worker.start("prune", case.source, case.stage, case.mask, case.limit)
            try:
                (want, want_stats), (got, got_stats) = stock.finish(), ours.finish()
            except Exception as error:
                raise RuntimeError(f"on {case}") from error
            result.cases += 1
            result.removed = [a + b for a, b in zip(result.removed, want_stats, strict=True)]
            if (want, want_stats) != (got, got_stats):
                lines = want.splitlines(keepends=True), got.splitlines(keepends=True)
                diff = difflib.unified_diff(*lines, f"stock {want_stats}", f"ours {got_stats}")
                result.mismatches[case] = "".join(diff) or f"stock {want_stats}, ours {got_stats}"
    return result


def save(case: Case, diff: str) -> None:
    path = BUILD / f"mismatches/{case.name}.{case.stage}.{case.mask}.{case.limit}.ll"
    path.parent.mkdir(parents=True, exist_ok=True)
    notes = "".join(f"; {line}\n" for line in (repr(case), *diff.splitlines()))
    path.write_text(notes + str(parse(case.source)))


def main() -> None:
    parser = cli.parser(__doc__)
    cli.add_list(parser, "--sets", ("files", "captured", "random"))
    capture.add_arguments(parser)
    parser.add_argument("--functions", type=cli.positive, default=10_000, help="random (10000)")
    parser.add_argument("--seed", type=int, default=0, help="the first function's (0)")
    options = parser.parse_args()
    sets: dict[str, Callable[[], Iterable[Case]]] = {
        "files": file_cases,
        "captured": lambda: captured_cases(capture.captured(options.captured, options.modules)),
        "random": lambda: random_cases(range(options.seed, options.seed + options.functions)),
    }
    rows, problems = [], []
    for name in options.sets:
        cli.progress(f"comparing: {name}")
        result = compare(sets[name]())
        counts = (result.cases, len(result.mismatches), *result.removed)
        rows.append([name, *(f"{count:,}" for count in counts)])
        problems += [f"{name}: {problem}" for problem in result.problems()]
        for case, diff in result.mismatches.items():
            save(case, diff)
    cli.print_table(["set", "cases", "mismatches", *SUBPASSES], rows)
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
