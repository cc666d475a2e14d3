"""Hand-optimised snapshot_rows: loops over the columns."""

import numpy as np
from numba import njit


@njit
def replay(states, groups, ring, totals):
    totals[:] = 0
    for step in range(len(groups)):
        row = step % len(states)
        source, slot, total = states[row], ring[step % len(ring)], totals[groups[step]]
        for k in range(len(source)):
            slot[k] = source[k]
        for k in range(len(source)):
            total[k] += source[k]
    return round(ring.sum() + totals.sum(), 3)


def make():
    rng = np.random.default_rng(6)
    return replay, (
        rng.random((512, 24)),
        rng.integers(0, 40, 500_000),
        np.zeros((64, 24)),
        np.zeros((40, 24)),
    )
