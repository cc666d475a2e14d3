"""The table of the kernels in bench/kernels, and one process's runs: the inside of slowdowns.py."""

import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from support.sides import BENCH

Array = NDArray[Any]
Function = Callable[..., Any]
Arguments = Callable[[], tuple[Any, ...]]
PAGE, STAGGER = 4096, 320

KERNELS: dict[str, tuple[Function, Arguments]] = {}
"""Each kernel's jitted function, which returns a number or an array, and what makes its input."""


def add(name: str, function: Function, arguments: Arguments, fastmath: bool) -> None:
    name += ".fastmath" if fastmath else ""
    if name in KERNELS:
        raise ValueError(f"two kernels are called {name}")
    KERNELS[name] = njit(fastmath=fastmath)(function), arguments


def kernel(arguments: Arguments, fastmath: bool = False) -> Callable[[Function], Function]:
    """Add a function as a kernel. It stays plain Python, so that it can be added again."""

    def decorate(function: Function) -> Function:
        group = function.__module__.rpartition(".")[2]
        add(f"{group}.{function.__name__}", function, arguments, fastmath)
        return function

    return decorate


def load() -> dict[str, tuple[Function, Arguments]]:
    for path in sorted((BENCH / "kernels").glob("*.py")):
        importlib.import_module(f"kernels.{path.stem}")
    return KERNELS


def floats(*shape: int, seed: int = 0) -> Array:
    """Numbers from 0.01 to 1, the same in each process."""
    return np.random.default_rng([seed, *shape]).uniform(0.01, 1, shape)


def singles(*shape: int) -> Array:
    return floats(*shape).astype(np.float32)


def integers(count: int) -> Array:
    return np.random.default_rng(count).integers(0, 2**20, count)


def at_offset(array: Array, offset: int) -> Array:
    """A copy with the same strides, `offset` bytes into a page. A loop's speed depends on that."""
    low, high = np.lib.array_utils.byte_bounds(array)
    memory = np.empty(high - low + PAGE, np.uint8)
    start = (offset - memory.ctypes.data) % PAGE + array.ctypes.data - low
    copy: Array = np.ndarray(array.shape, array.dtype, memory, start, array.strides)
    copy[...] = array
    return copy


class Runner:
    def load(self, name: str) -> Array:
        """Compile a kernel, and return its first result."""
        self.function, make = load()[name]
        self.arguments = [
            at_offset(each, place * STAGGER) if isinstance(each, np.ndarray) else each
            for place, each in enumerate(make())
        ]
        return np.asarray(self.function(*self.arguments))

    def seconds(self, calls: int) -> float:
        """The mean CPU time of a call."""
        start = time.process_time()
        for _ in range(calls):
            self.function(*self.arguments)
        return (time.process_time() - start) / calls
