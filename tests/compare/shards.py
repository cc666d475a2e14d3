"""Run suites of tests on ours in shards, then what failed on stock; see journal.py."""

import argparse
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

import llvmlite.binding as llvm

from journal import MARK
from support import cli
from support.sides import BUILD, MODES, STOCK, Side, warnings_in

GOOD = ("passed", "skipped")
ENDED = (*GOOD, "failed", "crashed", "warned")


@dataclass(frozen=True)
class Suite:
    name: str
    arguments: list[str]
    paths: list[Path] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    leave_out: str | None = None


def read_log(log: Path) -> dict[str, str]:
    """Each test's outcome. One that started and did not end is left as `started`."""
    outcomes: dict[str, str] = {}
    for part in log.read_text(errors="replace").split(f"\n{MARK}")[1:]:
        line, _, output = part.partition("\n")
        outcome, _, quoted = line.partition(" ")
        test = json.loads(quoted)
        if outcomes.get(test) != "warned":
            outcomes[test] = "warned" if warnings_in(output) else outcome
    return outcomes


@cache
def our_build() -> str:
    """A digest of the pass's code, which is in llvmlite's library or in one that it loads."""
    llvm.dump_refprune_stats()
    mapped = Path("/proc/self/maps").read_text()
    paths = sorted(set(re.findall(r"/.*/lib(?:llvmlite|refprune)\.so.*", mapped)))
    return f"-{hashlib.sha256(b''.join(Path(p).read_bytes() for p in paths)).hexdigest()[:12]}"


class Runner:
    """One suite on one side. Its logs are kept for that build of llvmlite only."""

    def __init__(self, suite: Suite, side: Side) -> None:
        self.suite, self.side = suite, side
        build = f"numba-{metadata.version('numba')}{'' if side == STOCK else our_build()}"
        self.folder = BUILD / "suites" / f"{side.name}-{build}" / suite.name
        self.folder.mkdir(parents=True, exist_ok=True)

    def execute(self, tests: list[str] | None) -> Path:
        descriptor, log = tempfile.mkstemp(".log", "shard-" if tests else "list-", self.folder)
        with os.fdopen(descriptor, "w") as output, tempfile.TemporaryDirectory() as scratch:
            environment = self.side.environment(
                self.folder / "cache", Path(__file__).parent, *self.suite.paths
            )
            environment |= self.suite.environment
            if tests:
                environment["JOURNAL_TESTS"] = f"{scratch}/tests.json"
                Path(environment["JOURNAL_TESTS"]).write_text(json.dumps(tests))
            command = [self.side.python, *self.suite.arguments]
            subprocess.run(
                command, env=environment, cwd=scratch, stdout=output, stderr=output, check=False
            )
        return Path(log)

    def tests(self) -> list[str]:
        log = min(self.folder.glob("list-*.log"), default=None) or self.execute(None)
        tests = read_log(log)
        if set(tests.values()) != {"listed"}:
            problem = log.read_text()
            log.unlink()
            sys.exit(f"could not list the tests of {self.suite.name}:\n{problem}")
        return [
            test for test in tests if not (self.suite.leave_out and self.suite.leave_out in test)
        ]

    def outcomes(self) -> dict[str, str]:
        logs = map(read_log, self.folder.glob("shard-*.log"))
        return {test: how for log in logs for test, how in log.items() if how in ENDED}

    def pending(self, tests: Iterable[str]) -> list[str]:
        done = self.outcomes()
        return [test for test in tests if test not in done]

    def run(self, tests: list[str]) -> None:
        while pending := self.pending(tests):
            log = self.execute(pending)
            outcomes = read_log(log)
            if not outcomes.keys() & pending:
                raise RuntimeError(f"no test of {self.suite.name} ran: see {log}")
            for test, outcome in outcomes.items():
                if outcome == "started":
                    outcomes[test] = "crashed"
                    with log.open("a") as output:
                        output.write(f"\n{MARK}crashed {json.dumps(test)}\n")
            counts = ", ".join(f"{n} {how}" for how, n in Counter(outcomes.values()).items())
            cli.progress(f"{self.side.name}, {self.suite.name}: {counts}")


def parse_arguments(description: str, suites: Iterable[str], shard: int) -> argparse.Namespace:
    parser = cli.parser(description)
    cli.add_list(parser, "--suites", list(suites))
    parser.add_argument("--mode", type=cli.word, choices=MODES, default="flow", help="(flow)")
    parser.add_argument("--jobs", type=cli.positive, default=1, help="shards at once (1)")
    parser.add_argument("--shard", type=cli.positive, default=shard, help=f"tests each ({shard})")
    parser.add_argument("--every", type=cli.positive, default=1, help="run each Nth test (1)")
    parser.add_argument("--report", action="store_true", help="only show the results so far")
    return parser.parse_args()


def compare(suites: list[Suite], options: argparse.Namespace, all_on_stock: bool) -> None:
    """Print a table, and exit with 1 if a test that passes on stock does not pass on ours."""
    # Ctrl-C must end this process at once, or it would record the interrupted tests as crashes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    pairs = [(Runner(suite, Side(options.mode)), Runner(suite, STOCK)) for suite in suites]

    def run_shard(ours: Runner, stock: Runner, tests: list[str]) -> None:
        ours.run(tests)
        outcomes = ours.outcomes()
        stock.run([test for test in tests if all_on_stock or outcomes[test] not in GOOD])

    with ThreadPoolExecutor(options.jobs) as pool:
        running = []
        for ours, stock in [] if options.report else pairs:
            tests = ours.tests()[:: options.every]
            for start in range(0, len(tests), options.shard):
                shard = tests[start : start + options.shard]
                running.append(pool.submit(run_shard, ours, stock, shard))

    rows, problems = [], [str(job.exception()) for job in running if job.exception()]
    for ours, stock in pairs:
        got, want = ours.outcomes(), stock.outcomes()
        failed = [test for test, outcome in got.items() if outcome not in GOOD]
        excused = [t for t in failed if got[t] != "warned" and want.get(t, "passed") not in GOOD]
        worse = [test for test in failed if test not in excused]
        worse += [test for test in got if (got[test], want.get(test)) == ("skipped", "passed")]
        tally = Counter(got.values())
        counts = (
            *(tally[how] for how in GOOD),
            len(excused),
            len(worse),
            len(ours.tests()) - len(got),
        )
        rows.append([ours.suite.name, *map(str, counts)])
        problems += [f"{got[test]}: {test} (logs in {ours.folder})" for test in worse]
    header = [options.mode, *GOOD, "fail on stock too", "worse than stock", "not run"]
    totals = [str(sum(map(int, column))) for column in list(zip(*rows, strict=True))[1:]]
    cli.print_table(header, [*rows, ["all", *totals]])
    sys.exit("\n".join(problems) or 0)
