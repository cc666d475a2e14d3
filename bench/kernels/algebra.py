"""Linear algebra on both sides of each size at which refprune hands over to BLAS or LAPACK."""

from functools import partial

import numpy as np

from support.kernels import add, floats, kernel

VECTORS = (3, 12, 24, 25, 1000)
MATRICES = (3, 6, 7, 8, 9, 100)


def dot(a, b):
    total = 0.0
    for i in range(len(a)):
        total += a[i] @ b[i]
    return a.dtype.type(total)


def norm(a, b):
    total = 0.0
    for i in range(len(a)):
        total += np.linalg.norm(a[i])
    return a.dtype.type(total)


def apply(a, b):
    total = 0.0
    for i in range(len(a)):
        total += (a[i] @ b[i, 0])[0] + (b[i, 0] @ a[i])[0]
    return a.dtype.type(total)


def product(a, b):
    total = 0.0
    for i in range(len(a)):
        total += (a[i] @ b[i])[0, 0] + (a[i] @ b[i].T)[0, 0]
    return a.dtype.type(total)


def inverse(a, b):
    total = 0.0
    for i in range(len(a)):
        total += np.linalg.inv(a[i])[0, 0]
    return a.dtype.type(total)


def solve(a, b):
    total = 0.0
    for i in range(len(a)):
        total += np.linalg.solve(a[i], b[i])[0, 0]
    return a.dtype.type(total)


def cholesky(a, b):
    total = 0.0
    for i in range(len(a)):
        total += np.linalg.cholesky(a[i])[0, 0]
    return a.dtype.type(total)


def determinant(a, b):
    total = 1.0
    for i in range(len(a)):
        total += np.linalg.det(a[i])
    return a.dtype.type(total)


def vectors(size, dtype):
    return tuple(floats(200, size, seed=seed).astype(dtype) for seed in (0, 1))


def matrices(size, dtype):
    a, b = (floats(max(2, 2000 // size**2), size, size, seed=seed) for seed in (0, 1))
    return (a @ a.transpose(0, 2, 1) / size + np.eye(size)).astype(dtype), b.astype(dtype)


def nearly_singular(size):
    """A fast path gives up on these, at its very end."""
    a, b = matrices(size, np.float64)
    a[:, -1] = a[:, 0]
    a[:, :, -1] = a[:, :, 0]
    a[:, -1, -1] += 1e-12
    return a, b


for dtype in (np.float32, np.float64):
    for functions, make, sizes in (
        ((dot, norm), vectors, VECTORS),
        ((apply, product, inverse, solve, cholesky), matrices, MATRICES),
    ):
        for function in functions:
            for size in sizes if dtype is np.float64 else sizes[1:2]:
                name = f"algebra.{function.__name__}.{dtype.__name__}.{size}"
                add(name, function, partial(make, size, dtype), False)
for function in (determinant, solve, cholesky):
    for size in (4, 5, 6):
        name = f"algebra.{function.__name__}.nearly_singular.{size}"
        add(name, function, partial(nearly_singular, size), False)


@kernel(lambda: (floats(100, 100),))
def diagonal_apart(a):
    b = np.empty_like(a)
    for i in range(len(a)):
        for j in range(len(a)):
            b[i, j] = 1 / a[i, j] if i == j else a[i, j] * a[i, i]
    return b
