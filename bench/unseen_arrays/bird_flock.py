"""A small flock: each bird steers by the neighbours that it can see."""

import numpy as np
from numba import njit


@njit
def fly(start, heading, steps):
    position, velocity = start.copy(), heading.copy()
    for _ in range(steps):
        steer = np.zeros_like(velocity)
        for bird in range(len(position)):
            offset = position - position[bird]
            distance = np.sqrt((offset**2).sum(axis=1))
            near = (distance > 0) & (distance < 4)
            if near.any():
                count = near.sum()
                steer[bird] += 0.01 * offset[near].sum(axis=0) / count
                steer[bird] += 0.05 * (velocity[near].sum(axis=0) / count - velocity[bird])
                steer[bird] -= 0.05 * offset[distance < 1].sum(axis=0)
        velocity += steer
        velocity[:, 2] *= 0.95
        position += 0.1 * np.clip(velocity, -2.0, 2.0)
    return round(np.abs(position).sum(), 5)


def make():
    rng = np.random.default_rng(18)
    return fly, (rng.uniform(0, 10, (80, 3)), rng.normal(size=(80, 3)), 80)
