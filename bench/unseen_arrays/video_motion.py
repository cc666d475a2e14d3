"""Find what moves in a colour video, against a running average of its frames."""

import numpy as np
from numba import njit


@njit
def grey(frame):
    return (77 * frame[:, :, 0] + 150 * frame[:, :, 1] + 29 * frame[:, :, 2]) >> 8


@njit
def watch(frames):
    background = grey(frames[0]).astype(np.float32)
    trail = np.zeros(background.shape, np.uint8)
    alarms = 0
    for frame in frames[1:]:
        light = grey(frame).astype(np.float32)
        moving = np.abs(light - background) > 25
        solid = moving[1:-1, 1:-1] & moving[:-2, 1:-1] & moving[2:, 1:-1]
        solid &= moving[1:-1, :-2] & moving[1:-1, 2:]
        trail[1:-1, 1:-1] = np.where(solid, 255, trail[1:-1, 1:-1] // 2)
        background += np.float32(0.05) * (light - background)
        alarms += solid.sum() > 500
    return alarms, trail.sum()


def make():
    rng = np.random.default_rng(12)
    frames = rng.integers(90, 120, (40, 240, 320, 3), dtype=np.uint8)
    for t, frame in enumerate(frames):
        frame[100:140, 5 * t : 5 * t + 40] += 100
    return watch, (frames,)
