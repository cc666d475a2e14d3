"""Compares compiled functions with their Python, and counts the blocks that they leave behind."""

import gc
from collections.abc import Callable, Iterable
from typing import Any

from numba.core.runtime import rtsys


def outcome(function: Callable[[int], Any], n: int) -> Any:
    try:
        return function(n)
    except (ValueError, IndexError, StopIteration, ZeroDivisionError) as error:
        return type(error)


def leaked_by(function: Callable[[int], Any], n: int) -> int:
    """After a first call, which may compile. It needs `NUMBA_NRT_STATS=1`."""

    def live() -> int:
        gc.collect(1)
        stats = rtsys.get_allocation_stats()
        return int(stats.alloc - stats.free)

    outcome(function, n)
    before = live()
    outcome(function, n)
    return live() - before


def check(function: Any, inputs: Iterable[int], expected: Callable[[int], Any]) -> None:
    for n in inputs:
        found, wanted = outcome(function, n), outcome(expected, n)
        assert found == wanted, f"{function.__name__}({n}) gives {found}, not {wanted}"
        assert not (blocks := leaked_by(function, n)), f"{function.__name__}({n}) leaks {blocks}"
