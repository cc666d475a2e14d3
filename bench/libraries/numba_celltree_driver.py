"""numba_celltree: a spatial index, as a namedtuple of arrays. Locate points in a mesh."""

import numpy as np
from numba_celltree import CellTree2d


def locate(vertices, faces, points):
    return int(CellTree2d(vertices, faces, -1).locate_points(points).sum())


def make():
    rng = np.random.default_rng(23)
    n = 150
    grid = np.indices((n, n)).reshape(2, -1).T
    corner = np.arange(n * n).reshape(n, n)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([corner + (0, n, 1), corner + (1, n, n + 1)])
    vertices = grid + rng.uniform(-0.2, 0.2, grid.shape)
    return locate, (vertices, faces, rng.uniform(0, n - 1, (100_000, 2)))
