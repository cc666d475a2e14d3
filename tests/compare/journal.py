"""Run other projects' tests so that a crash loses one test, and a later run goes on from there.

A test process appends a mark to its own log as each test starts and ends, so the log is the record.
This module is the unittest runner (python -m journal) and also the pytest plugin.
"""

import faulthandler
import json
import os
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MARK = "@@journal "
TEST_SECONDS = 1800
# The terminal may be redirected by a test; this copy of the log is not.
LOG = os.dup(2)


def mark(outcome: str, test: str) -> None:
    sys.stdout.flush()
    os.write(LOG, f"\n{MARK}{outcome} {json.dumps(test)}\n".encode())
    if outcome == "started":
        faulthandler.dump_traceback_later(TEST_SECONDS, exit=True, file=LOG)


def wanted() -> list[str] | None:
    """The tests to run, or None to list them all."""
    listing = os.environ.get("JOURNAL_TESTS")
    return json.loads(Path(listing).read_text()) if listing else None


def flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for each in suite:
        yield from flatten(each) if isinstance(each, unittest.TestSuite) else [each]


def main(module: str) -> None:
    faulthandler.enable(LOG)
    loader = unittest.TestLoader()
    tests = {test.id(): test for test in flatten(loader.loadTestsFromName(module))}
    if loader.errors:
        sys.exit("\n".join(map(str, loader.errors)))
    names = wanted()
    if names is None:
        for name in tests:
            mark("listed", name)
    for name in names or []:
        mark("started", name)
        result = unittest.TextTestRunner().run(unittest.TestSuite([tests[name]]))
        mark(
            "failed" if not result.wasSuccessful() else "skipped" if result.skipped else "passed",
            name,
        )


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        mark("broken", report.nodeid)


def pytest_collection_finish(session: Any) -> None:
    items, names = session.items, wanted()
    if names is None:
        for item in items:
            mark("listed", item.nodeid)
    items[:] = [item for item in items if item.nodeid in (names or [])]


def pytest_runtest_logstart(nodeid: str) -> None:
    mark("started", nodeid)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" or not report.passed:
        mark(report.outcome, report.nodeid)


if __name__ == "__main__":
    main(sys.argv[1])
