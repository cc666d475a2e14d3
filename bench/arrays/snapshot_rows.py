"""Keep a ring of recent states, and a total for each group, by assigning and adding whole rows."""

import numpy as np
from numba import njit


@njit
def replay(states, groups, ring, totals):
    totals[:] = 0
    for step in range(len(groups)):
        row = step % len(states)
        ring[step % len(ring)] = states[row]
        totals[groups[step]] += states[row]
    return round(ring.sum() + totals.sum(), 3)


def make():
    rng = np.random.default_rng(6)
    return replay, (
        rng.random((512, 24)),
        rng.integers(0, 40, 500_000),
        np.zeros((64, 24)),
        np.zeros((40, 24)),
    )
