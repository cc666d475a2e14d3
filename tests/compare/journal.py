"""The pytest plugin with which shards.py runs other projects' tests, and keeps their outcomes.

JOURNAL names a file to which each outcome is appended as it is known, so that a later run can go on
from there. JOURNAL_TESTS names a list of the tests to run; without it, they are only listed.
pytest-xdist runs the tests in other processes, and replaces one that crashes.
"""

import faulthandler
import json
import os
from pathlib import Path

from support.sides import warnings_in

TEST_SECONDS = 1800
# Every report reaches this plugin twice: in the process that ran the test, then in the main one.
IN_WORKER = "PYTEST_XDIST_WORKER" in os.environ


def record(test: str, outcome: str, details: str = "") -> None:
    with open(os.environ["JOURNAL"], "a") as journal:
        journal.write(json.dumps([test, outcome, details]) + "\n")


def pytest_collectreport(report) -> None:
    if warnings := warnings_in(report.capstderr):
        record(report.nodeid, "warned", "\n".join(warnings))


def pytest_collection_modifyitems(items) -> None:
    if listing := os.environ.get("JOURNAL_TESTS"):
        wanted = set(json.loads(Path(listing).read_text()))
        items[:] = [item for item in items if item.nodeid in wanted]


def pytest_collection_finish(session) -> None:
    if session.config.option.collectonly:
        for item in session.items:
            record(item.nodeid, "listed")


def pytest_runtest_logstart() -> None:
    if IN_WORKER:
        faulthandler.dump_traceback_later(TEST_SECONDS, exit=True, file=2)


def pytest_runtest_logreport(report) -> None:
    if IN_WORKER:
        return
    if warnings := warnings_in(report.capstderr):
        record(report.nodeid, "warned", "\n".join(warnings))
    # Numba expects one of its tests to fail because a generator leaks.
    elif report.failed and "Unexpected success" not in report.longreprtext:
        # pytest-xdist's report of a crash belongs to no phase of the test.
        crashed = report.when not in ("setup", "call", "teardown")
        record(report.nodeid, "crashed" if crashed else "failed", report.longreprtext)
    elif report.when == "teardown":
        # Only now is it sure that the test's own check for leaks passed.
        record(report.nodeid, "ended")
    elif report.skipped and not hasattr(report, "context"):  # A subtest's report has a context.
        record(report.nodeid, "skipped")
