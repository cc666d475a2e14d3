"""Integrate the Lorenz system with RK4. Each step makes eight small arrays."""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray

State = NDArray[np.float64]


@njit
def slope(y: State) -> State:
    return np.array([10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]])


@njit
def integrate(y: State, dt: float, steps: int) -> State:
    for _ in range(steps):
        k1 = slope(y)
        k2 = slope(y + dt / 2 * k1)
        k3 = slope(y + dt / 2 * k2)
        k4 = slope(y + dt * k3)
        y = y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y


def make() -> tuple[Callable[..., State], tuple[State, float, int]]:
    """The call that scripts/try measures."""
    return integrate, (np.ones(3), 1e-5, 1_000_000)
