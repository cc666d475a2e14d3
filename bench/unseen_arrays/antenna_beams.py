"""Steer an antenna array through a fan of angles, and measure the power of each beam."""

import numpy as np
from numba import njit


@njit
def scan(samples, angles):
    antennas = len(samples)
    centred = samples - (samples.sum(axis=1) / samples.shape[1]).reshape(antennas, 1)
    taper = np.hamming(antennas)
    power = np.empty(len(angles))
    for k, angle in enumerate(angles):
        weights = taper * np.exp(-1j * np.pi * np.sin(angle) * np.arange(antennas))
        beam = (centred * weights.reshape(antennas, 1)).sum(axis=0)
        power[k] = np.mean(beam.real**2 + beam.imag**2)
    return power.argmax(), round(power.max() / power.mean(), 6)


def make():
    rng = np.random.default_rng(13)
    noise = rng.normal(size=(16, 1024)) + 1j * rng.normal(size=(16, 1024))
    source = np.outer(np.exp(0.4j * np.pi * np.arange(16)), np.exp(0.3j * np.arange(1024)))
    return scan, (source + noise, np.linspace(-1.2, 1.2, 481))
