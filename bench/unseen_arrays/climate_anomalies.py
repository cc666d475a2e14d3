"""Monthly anomalies of a temperature grid, their trend, and the longest hot spell in each cell."""

import numpy as np
from numba import njit


@njit
def anomalies(temperature, latitudes):
    months = len(temperature)
    anomaly = np.empty_like(temperature)
    for month in range(12):
        same = temperature[month::12]
        anomaly[month::12] = same - same.sum(axis=0) / len(same)
    area = np.cos(np.radians(latitudes)).reshape(1, -1, 1)
    series = (anomaly * area).sum(axis=2).sum(axis=1) / (area.sum() * temperature.shape[2])
    time = np.arange(months) - (months - 1) / 2
    spell = np.zeros(temperature.shape[1:], np.int32)
    longest = spell.copy()
    for field in anomaly:
        spell += 1
        spell *= field > 0.5
        np.maximum(longest, spell, longest)
    return round(np.sum(time * series) / np.sum(time**2), 9), longest.max()


def make():
    rng = np.random.default_rng(16)
    latitudes, t = np.linspace(-88, 88, 45), np.arange(480).reshape(-1, 1, 1)
    normal = 25 * np.cos(np.radians(latitudes))[:, None] + 8 * np.sin(t * np.pi / 6) + 0.002 * t
    return anomalies, (normal + rng.normal(size=(480, 45, 90)), latitudes)
