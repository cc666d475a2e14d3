"""Diffuse heat along a rod, swapping two buffers and calling a helper for every cell."""

import time

import numpy as np
from numba import njit
from numpy.typing import NDArray

Cells = NDArray[np.float64]


@njit
def at(cells: Cells, i: int) -> float:
    if not 0 <= i < len(cells):
        raise IndexError("no such cell")
    return cells[i]


@njit
def smooth(rod: Cells, insulated: Cells, steps: int) -> float:
    now, then = rod.copy(), rod.copy()
    for _ in range(steps):
        for i in range(1, len(now) - 1):
            source = rod if insulated[i] > 0.9 else now
            then[i] = (at(source, i - 1) + at(source, i) + at(source, i + 1)) / 3
        now, then = then, now
    return float(now.sum())


if __name__ == "__main__":
    rod, insulated = np.random.default_rng(0).random((2, 10_000))
    smooth(rod, insulated, 1)  # compile
    start = time.perf_counter()
    heat = smooth(rod, insulated, 500)
    print(f"heat {heat:.6f} in {1000 * (time.perf_counter() - start):.0f} ms")
