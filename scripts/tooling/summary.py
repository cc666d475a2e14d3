"""Runs suites of tests to the end, whichever fail, and sums them up."""

import time
from collections.abc import Callable, Mapping

from .shell import Failure, say


def attempt(name: str, suite: Callable[[], None]) -> tuple[bool, str]:
    say(f"Suite: {name}")
    start, problem = time.monotonic(), ""
    try:
        suite()
    except Failure as failure:
        problem = f"  {failure}"
    verdict = "FAILED" if problem else "ok"
    return not problem, f"{name:10}{verdict:7}{time.monotonic() - start:4.0f} s{problem}"


def run_all(suites: Mapping[str, Callable[[], None]]) -> int:
    """Runs one suite after another, and returns the exit status."""
    return sum_up([attempt(name, suite) for name, suite in suites.items()])


def sum_up(results: list[tuple[bool, str]]) -> int:
    """Returns the exit status."""
    failed = sum(not passed for passed, _ in results)
    print("", *(line for _, line in results), sep="\n")
    print(f"suites: {len(results) - failed} passed, {failed} failed")
    return 1 if failed else 0
