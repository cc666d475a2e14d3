"""csr: a sparse matrix class (a structref). Pick rows, multiply, and sort the result."""

import numpy as np
from csr import CSR


def similarities(ratings, rows):
    picked = ratings.pick_rows(rows)
    product = picked.multiply(ratings, transpose=True)
    product.sort_rows()
    return product.nnz, int(product.colinds[::7].sum()), float(product.values.sum())


def make():
    rng = np.random.default_rng(21)
    n, filled = 60_000, 180_000
    rows, cols = rng.integers(0, n, (2, filled), dtype=np.int32)
    ratings = CSR.from_coo(rows, cols, rng.integers(1, 6, filled).astype(np.float64), (n, n))
    return similarities, (ratings, rng.integers(0, n, n, dtype=np.int32))
