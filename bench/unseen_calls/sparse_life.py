"""Conway's Life on an endless board, whose live cells are the keys of a Dict."""

import numpy as np
from numba import njit


@njit
def population(seed, generations):
    alive = {(x, y): 0 for x, y in seed}
    for _ in range(generations):
        neighbours = {(0, 0): 0}
        for x, y in alive:
            for dx in range(-1, 2):
                for dy in range(-1, 2):
                    if dx or dy:
                        neighbours[x + dx, y + dy] = neighbours.get((x + dx, y + dy), 0) + 1
        alive = {
            cell: 0
            for cell, count in neighbours.items()
            if count == 3 or count == 2 and cell in alive
        }
    return len(alive)


def make():
    return population, (np.random.default_rng(25).integers(80, size=(2500, 2)), 80)
