"""Denoise a colour photograph with a bilateral filter, and raise its saturation."""

import numpy as np
from numba import njit


@njit
def saturate(rgb, amount):
    grey = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]
    return np.clip(grey + amount * (rgb - grey), 0.0, 255.0)


@njit
def denoise(image, radius, sigma_space, sigma_colour):
    height, width, channels = image.shape
    out = np.empty_like(image)
    for y in range(height):
        for x in range(width):
            centre = image[y, x].astype(np.float64)
            blend = np.zeros(channels)
            norm = 0.0
            for v in range(max(y - radius, 0), min(y + radius + 1, height)):
                for u in range(max(x - radius, 0), min(x + radius + 1, width)):
                    difference = image[v, u] - centre
                    weight = np.exp(
                        -((v - y) ** 2 + (u - x) ** 2) / (2 * sigma_space**2)
                        - (difference**2).sum() / (2 * sigma_colour**2)
                    )
                    blend += weight * image[v, u]
                    norm += weight
            out[y, x] = saturate(blend / norm, 1.2).astype(np.uint8)
    return out.sum()


def make():
    rng = np.random.default_rng(22)
    blocks = rng.integers(40, 215, (8, 10, 3)).repeat(14, axis=0).repeat(14, axis=1)
    image = (blocks + rng.integers(-20, 20, blocks.shape)).astype(np.uint8)
    return denoise, (image, 2, 2.0, 30.0)
