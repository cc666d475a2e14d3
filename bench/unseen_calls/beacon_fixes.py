"""Locate receivers from their distances to six beacons, by Gauss-Newton steps."""

import numpy as np
from numba import njit


@njit
def locate(beacons, distances):
    place = np.zeros(3)
    for _ in range(6):
        jacobian, miss = np.empty((len(beacons), 3)), np.empty(len(beacons))
        for k in range(len(beacons)):
            offset = place - beacons[k]
            length = np.linalg.norm(offset)
            jacobian[k], miss[k] = offset / length, distances[k] - length
        place = place + np.linalg.solve(jacobian.T @ jacobian, jacobian.T @ miss)
    return place


@njit
def spread(beacons, readings):
    total = 0.0
    for distances in readings:
        total += np.linalg.norm(locate(beacons, distances))
    return round(total, 4)


def make():
    rng = np.random.default_rng(22)
    beacons, places = 50 * rng.normal(size=(6, 3)), rng.normal(size=(3000, 1, 3))
    return spread, (beacons, np.linalg.norm(places - beacons, axis=2))
