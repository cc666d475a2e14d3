"""Count the leaks of Numba's tests that switch their own check off: the inside of leaks.py."""

import gc
import inspect
import unittest
from collections.abc import Iterator
from typing import Any

from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.tests.support import MemoryLeak


def live() -> int:
    gc.collect()
    stats = rtsys.get_allocation_stats()
    return int(stats.mi_alloc - stats.mi_free)


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def excuses_leaks(test: unittest.TestCase) -> bool:
    method = getattr(test, test.id().rpartition(".")[2])
    return isinstance(test, MemoryLeak) and "disable_leak_check" in inspect.getsource(method)


def find(module: str) -> list[str]:
    tests = flatten(unittest.defaultTestLoader.loadTestsFromName(f"numba.tests.test_{module}"))
    return [test.id() for test in tests if excuses_leaks(test)]


def run(name: str) -> int | None:
    """The objects that the test leaks, or None if it fails."""
    test: Any
    (test,) = flatten(unittest.defaultTestLoader.loadTestsFromName(name))
    counts: list[int] = []

    def setup() -> None:
        MemoryLeak.memory_leak_setup(test)
        counts.append(live())

    # Numba's own check has these two moments, with the test's local variables gone by the second.
    test.memory_leak_setup, test.memory_leak_teardown = setup, lambda: counts.append(live())
    rtsys.initialize(cpu_target.target_context)
    if not unittest.TestSuite([test]).run(unittest.TestResult()).wasSuccessful():
        return None
    return counts[-1] - counts[0] if counts else 0  # A test that is skipped has no counts.
