"""Train a layer of embeddings towards noisy targets with Adam, in single precision."""

import numpy as np
from numba import njit

F = np.float32


@njit
def adam(weights, gradient, mean, square, step):
    mean *= F(0.9)
    mean += F(0.1) * gradient
    square[:] = F(0.999) * square + F(0.001) * gradient * gradient
    rate = F(0.01 * np.sqrt(1 - 0.999**step) / (1 - 0.9**step))
    weights -= rate * mean / (np.sqrt(square) + F(1e-8))


@njit
def train(start, targets, steps):
    weights = start.copy()
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, steps + 1):
        gradient = weights - targets[step % len(targets)]
        norms = np.sqrt((gradient * gradient).sum(axis=1))
        gradient /= np.maximum(norms, F(1)).reshape(-1, 1)
        adam(weights, gradient, mean, square, step)
    return round(float(np.abs(weights).mean()), 5)


def make():
    rng = np.random.default_rng(14)
    return train, (rng.normal(size=(1000, 64)).astype(F), rng.random((4, 1000, 64), F), 60)
