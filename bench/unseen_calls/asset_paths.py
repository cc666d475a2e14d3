"""Value a basket of five assets whose correlation drifts, with a Cholesky factor for each day."""

import numpy as np
from numba import njit


@njit
def worst_loss(calm, stressed, weights, shocks):
    worst = 0.0
    for path in shocks:
        value = 0.0
        for day, shock in enumerate(path):
            mix = day / len(path)
            factor = np.linalg.cholesky((1 - mix) * calm + mix * stressed)
            value += weights @ (factor @ shock)
        worst = min(worst, value)
    return round(worst, 6)


def make():
    rng = np.random.default_rng(21)
    calm, stressed = (np.cov(rng.normal(size=(5, 40))) for _ in range(2))
    return worst_loss, (calm, stressed, np.full(5, 0.2), rng.normal(size=(200, 100, 5)))
