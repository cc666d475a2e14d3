"""The widest route between all pairs of towns, by broadcasting a column against a row."""

import numpy as np
from numba import njit


@njit
def widest(roads):
    width = roads.copy()
    for via in range(len(width)):
        width[:, :] = np.maximum(
            width, np.minimum(width[:, via : via + 1], width[via : via + 1, :])
        )
    return int(width.sum())


def make():
    return widest, (np.random.default_rng(3).integers(0, 1000, (240, 240)).astype(np.int32),)
