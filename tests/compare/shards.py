"""Run suites of tests on ours, then what failed on stock, on a poisoned heap; see journal.py."""

import argparse
import hashlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

import llvmlite.binding as llvm

from support import cli
from support.sides import BUILD, MODES, POISONED_HEAP, STOCK, Side

# In an argument, it stands for the site-packages of the side that runs.
SITE = "{site-packages}"
GOOD = ("passed", "skipped")
# Of the entries for one test, the first of these is its outcome.
SEVERITY = ("warned", "crashed", "failed", "skipped", "ended")
PYTEST = ["-m", "pytest", "-p", "journal", "-p", "no:cacheprovider", "--quiet", "--tb=short"]


@dataclass(frozen=True)
class Suite:
    name: str
    arguments: list[str]
    """pytest's, to find the tests."""
    paths: list[Path] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def read_journal(journal: Path) -> list[list[str]]:
    return list(map(json.loads, journal.read_text().splitlines())) if journal.exists() else []


@cache
def our_build() -> str:
    """A digest of the pass's code, in llvmlite's library or one that it loads, and its settings."""
    llvm.dump_refprune_stats()
    mapped = Path("/proc/self/maps").read_text()
    paths = sorted(set(re.findall(r"/.*/lib(?:llvmlite|refprune)\.so.*", mapped)))
    parts = [*(Path(path).read_bytes() for path in paths), os.environb.get(b"REFPRUNE_SKIP", b"")]
    return f"-{hashlib.sha256(b''.join(parts)).hexdigest()[:12]}"


class Runner:
    """One suite on one side. Its journal is kept for that build of llvmlite only."""

    def __init__(self, suite: Suite, side: Side) -> None:
        self.suite, self.side = suite, side
        build = f"numba-{metadata.version('numba')}{'' if side == STOCK else our_build()}"
        self.folder = BUILD / "suites" / f"{side.name}-{build}" / suite.name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.journal, self.log = self.folder / "outcomes.jsonl", self.folder / "pytest.log"

    def pytest(self, *options: str, **variables: str) -> int:
        paths = [Path(__file__).resolve().parent, *self.suite.paths]
        environment = self.side.environment(self.folder / "cache", *paths) | POISONED_HEAP
        with self.log.open("a") as log, tempfile.TemporaryDirectory() as scratch:
            return subprocess.call(
                [self.side.python, *PYTEST, *options, *self.arguments],
                env=environment | self.suite.environment | variables,
                cwd=scratch,
                stdout=log,
                stderr=log,
            )

    @cached_property
    def arguments(self) -> list[str]:
        ask = [self.side.python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
        site = subprocess.check_output(ask, text=True).strip()
        return [argument.replace(SITE, site) for argument in self.suite.arguments]

    @cached_property
    def tests(self) -> list[str]:
        listing, partial = self.folder / "tests.jsonl", self.folder / "tests.partial"
        if not listing.exists():
            partial.unlink(missing_ok=True)
            if self.pytest("--collect-only", JOURNAL=str(partial)):
                sys.exit(f"could not list the tests of {self.suite.name}: see {self.log}")
            partial.rename(listing)
        return [test for test, outcome, _ in read_journal(listing) if outcome == "listed"]

    def outcomes(self) -> dict[str, str]:
        entries = sorted(read_journal(self.journal), key=lambda entry: -SEVERITY.index(entry[1]))
        return {test: "passed" if outcome == "ended" else outcome for test, outcome, _ in entries}

    def run(self, tests: list[str], jobs: int, shard: int) -> None:
        """Numba never frees compiled code, so each process takes only a shard of the tests."""
        listing = self.folder / "shards.json"
        done = self.outcomes()
        while pending := [test for test in tests if test not in done][: jobs * shard]:
            listing.write_text(json.dumps(pending))
            self.pytest(
                f"--numprocesses={min(jobs, len(pending))}",
                f"--max-worker-restart={len(pending)}",
                JOURNAL=str(self.journal),
                JOURNAL_TESTS=str(listing),
            )
            done = self.outcomes()
            counts = Counter(done[test] for test in pending if test in done)
            if not counts:
                sys.exit(f"no test of {self.suite.name} ran: see {self.log}")
            tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
            cli.progress(f"{self.side.name}, {self.suite.name}: {tally}")


def sample(tests: list[str], every: int, seed: int) -> list[str]:
    """One test in `every`, rounded up. A smaller sample with that seed is part of a larger one."""
    shuffled = random.Random(seed).sample(tests, len(tests))
    chosen = set(shuffled[: -(-len(tests) // every)])
    return [test for test in tests if test in chosen]


def parse_arguments(description: str, suites: Iterable[str], shard: int) -> argparse.Namespace:
    parser = cli.parser(description)
    cli.add_list(parser, "--suites", list(suites))
    parser.add_argument("--mode", type=cli.word, choices=MODES, default="flow", help="(flow)")
    parser.add_argument("--jobs", type=cli.positive, default=1, help="shards at once (1)")
    parser.add_argument("--shard", type=cli.positive, default=shard, help=f"tests each ({shard})")
    parser.add_argument("--every", type=cli.positive, default=1, help="run one test in N (1)")
    parser.add_argument("--seed", type=int, default=0, help="picks the tests for --every (0)")
    parser.add_argument("--report", action="store_true", help="only show the results so far")
    return parser.parse_args()


def judge(ours: Runner, stock: Runner) -> tuple[list[int], list[str]]:
    """The counts of one row, and a line for each test that is worse than on stock."""
    got, want = ours.outcomes(), stock.outcomes()
    failed = [test for test, outcome in got.items() if outcome not in GOOD]
    excused = [t for t in failed if got[t] != "warned" and want.get(t, "passed") not in GOOD]
    worse = [test for test in failed if test not in excused]
    worse += [test for test in got if (got[test], want.get(test)) == ("skipped", "passed")]
    tally = Counter(got.values())
    counts = [*(tally[how] for how in GOOD), len(excused), len(worse), len({*ours.tests} - {*got})]
    return counts, [f"{got[test]}: {test} (see {ours.journal})" for test in worse]


def compare(suites: list[Suite], options: argparse.Namespace, all_on_stock: bool) -> None:
    """Print a table, and exit with 1 if a test that passes on stock does not pass on ours."""
    pairs = [(Runner(suite, Side(options.mode)), Runner(suite, STOCK)) for suite in suites]
    for ours, stock in [] if options.report else pairs:
        tests = sample(ours.tests, options.every, options.seed)
        ours.run(tests, options.jobs, options.shard)
        outcomes = ours.outcomes()
        again = [test for test in tests if all_on_stock or outcomes[test] not in GOOD]
        stock.run(again, options.jobs, options.shard)

    counts, problems = zip(*(judge(*pair) for pair in pairs), strict=True)
    rows = [[suite.name, *map(str, row)] for suite, row in zip(suites, counts, strict=True)]
    totals = [str(sum(column)) for column in zip(*counts, strict=True)]
    header = [options.mode, *GOOD, "fail on stock too", "worse than stock", "not run"]
    cli.print_table(header, [*rows, ["all", *totals]])
    sys.exit("\n".join(line for lines in problems for line in lines) or 0)
