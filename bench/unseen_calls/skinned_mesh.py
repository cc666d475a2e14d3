"""Move the vertices of a character with its bones, in single precision."""

import numpy as np
from numba import njit


@njit
def pose(joints, parents, vertices, bones, weights):
    world = joints.copy()
    for bone in range(1, len(joints)):
        world[bone] = world[parents[bone]] @ joints[bone]
    moved = np.zeros_like(vertices)
    for v in range(len(vertices)):
        for k in range(bones.shape[1]):
            moved[v] += weights[v, k] * (world[bones[v, k]] @ vertices[v])
    return round(np.abs(moved).max(), 2)


def make():
    rng = np.random.default_rng(23)
    joints = (np.eye(4) + 0.05 * rng.normal(size=(40, 4, 4))).astype(np.float32)
    vertices, weights = (rng.random((50_000, n), np.float32) for n in (4, 3))
    return pose, (joints, np.arange(40) // 2, vertices, rng.integers(40, size=(50_000, 3)), weights)
