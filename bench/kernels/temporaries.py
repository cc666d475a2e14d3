"""Long loops in functions that also make a temporary array, mostly one too large for the stack."""

import numpy as np

from support.kernels import floats, kernel, singles


def grids(count, *shape):
    return lambda: tuple(floats(*shape, seed=seed) for seed in range(count))


@kernel(grids(2, 3200))
def jacobi_1d(a, b):
    for _ in range(40):
        b[1:-1] = (a[:-2] + a[1:-1] + a[2:]) / 3
        a[1:-1] = (b[:-2] + b[1:-1] + b[2:]) / 3
    return a


@kernel(grids(2, 150, 150), fastmath=True)
@kernel(grids(2, 150, 150))
def jacobi_2d(a, b):
    for _ in range(8):
        b[1:-1, 1:-1] = 0.2 * (
            a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[2:, 1:-1] + a[:-2, 1:-1]
        )
        a, b = b, a
    return a


@kernel(grids(2, 25, 25, 25), fastmath=True)
def heat_3d(a, b):
    for _ in range(4):
        middle = a[1:-1, 1:-1, 1:-1]
        b[1:-1, 1:-1, 1:-1] = middle + 0.125 * (
            (a[2:, 1:-1, 1:-1] + a[:-2, 1:-1, 1:-1])
            + (a[1:-1, 2:, 1:-1] + a[1:-1, :-2, 1:-1])
            + (a[1:-1, 1:-1, 2:] + a[1:-1, 1:-1, :-2])
            - 6 * middle
        )
        a, b = b, a
    return a


@kernel(grids(3, 100, 110), fastmath=True)
def fdtd_2d(ex, ey, hz):
    for step in range(4):
        ey[0, :] = step
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return hz


@kernel(grids(1, 120, 120))
def seidel_2d(a):
    for i in range(1, len(a) - 1):
        a[i, 1:-1] += a[i - 1, 1:-1] + a[i, 2:] + a[i + 1, 1:-1]
        for j in range(1, len(a) - 1):
            a[i, j] = (a[i, j] + a[i, j - 1]) / 5
    return a


@kernel(grids(2, 100, 100), fastmath=True)
def reaction_diffusion(grid, v):
    u = grid[1:-1, 1:-1]
    for _ in range(5):
        spread = grid[:-2, 1:-1] + grid[1:-1, :-2] - 4 * u + grid[1:-1, 2:] + grid[2:, 1:-1]
        u += 0.16 * spread - 0.1 * u * v[1:-1, 1:-1] ** 2 + 0.04 * (1 - u)
    return grid


@kernel(grids(1, 80, 80))
def floyd_warshall(path):
    for k in range(len(path)):
        for i in range(len(path)):
            path[i, :] = np.minimum(path[i, :], path[i, k] + path[k, :])
    return path


@kernel(lambda: (floats(500) / 1000,), fastmath=True)
def durbin(r):
    y = np.empty_like(r)
    alpha, beta = -r[0], 1.0
    y[0] = alpha
    for k in range(1, len(r)):
        beta *= 1 - alpha * alpha
        alpha = -(r[k] + np.sum(r[:k][::-1] * y[:k])) / beta
        y[:k] += alpha * y[:k][::-1]
        y[k] = alpha
    return y


@kernel(grids(1, 20_000), fastmath=True)
@kernel(grids(1, 20_000))
def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


@kernel(grids(6, 800), fastmath=True)
def sliding_covariance(series, mean, scale, entering, leaving, weight):
    """A loop that needs every register, and a temporary on its first turn, as in STUMPY."""
    window = 50
    count = len(series) - window
    best, partner = np.full(count, -np.inf), np.zeros(count, np.int64)
    for gap in range(1, count):
        covariance = 0.0
        for i in range(count - gap):
            j = i + gap
            if i == 0:
                covariance = ((series[j : j + window] - mean[j]) * series[:window]).sum()
            else:
                covariance += entering[j] * weight[i] - leaving[j] * weight[i - 1]
            score = covariance * scale[i] * scale[j]
            if score > best[i]:
                best[i], partner[i] = score, j
            if score > best[j]:
                best[j], partner[j] = score, i
    return best + partner


@kernel(lambda: (singles(400, 3),), fastmath=True)
def potential(points):
    offset = points[0] - points[1]
    total = np.float32(0)
    for i in range(len(points)):
        for j in range(i):
            x = points[i, 0] - points[j, 0] + offset[0]
            y = points[i, 1] - points[j, 1] + offset[1]
            total += np.float32(1) / np.sqrt(x * x + y * y + np.float32(0.1))
    return total


@kernel(grids(1, 100, 100), fastmath=True)
@kernel(grids(1, 100, 100))
def convolution(image):
    weights = np.array([1.0, 2.0, 1.0]) / 4
    out = np.zeros_like(image)
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            for i in range(3):
                for j in range(3):
                    out[y, x] += weights[i] * weights[j] * image[y + i - 1, x + j - 1]
    return out


@kernel(grids(2, 64, 64), fastmath=True)
def scaled_product(a, b):
    out = np.zeros_like(a)
    for i in range(len(a)):
        row = 1.5 * a[i]
        for k in range(len(row)):
            for j in range(b.shape[1]):
                out[i, j] += row[k] * b[k, j]
    return out


@kernel(grids(1, 32_768), fastmath=True)
@kernel(grids(1, 32_768))
def quantise(a):
    scaled = (a - 0.01) * 255
    out = np.empty(len(a), np.int32)
    for i in range(len(a)):
        out[i] = int(scaled[i]) // 4
    return out
