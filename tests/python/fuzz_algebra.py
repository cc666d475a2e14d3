"""Run linear algebra on seeded random matrices, and compare its accuracy and errors with stock's.

The inputs are plain, badly scaled, ill-conditioned, singular, tiny, huge or not finite. An error is
measured in extended precision, in units of the last place, against what rounding could excuse: for
a solver that is its residual. Exceptions, infinities and NaNs must be stock's.
"""

import sys
import sysconfig
import warnings
from functools import cache
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

import numpy as np
from numba import njit

from fuzz_arrays import on_both, start
from support import cli
from support.sides import STOCK, Side

WIDE = np.longdouble
KINDS = ("plain", "scaled", "ill", "singular", "whole", "extreme", "special")
# Ours may be worse than stock's worst by this factor, and always by a few units.
FACTOR, UNITS = 2, 2


def product_error(result, a, b):
    a, b = a.astype(WIDE), b.astype(WIDE)
    return abs(result - a @ b) / (abs(a) @ abs(b) + np.finfo(result.dtype).tiny)


def residual(a, x, b):
    a, x = a.astype(WIDE), x.astype(WIDE)
    return abs(a @ x - b).max() / (abs(a).sum(1).max() * abs(x).max())


def determinant_error(result, a):
    """In the logarithm. A change in the last place of `a` moves that by about its condition."""
    u, sign, inverse = a.astype(WIDE), 1, np.eye(len(a), dtype=WIDE)
    for k in range(len(u)):
        row = k + abs(u[k:, k]).argmax()
        u[[k, row]], inverse[[k, row]] = u[[row, k]], inverse[[row, k]]
        factors = np.where(np.arange(len(u)) == k, 0, u[:, k] / u[k, k])[:, None]
        u, inverse, sign = (
            u - factors * u[k],
            inverse - factors * inverse[k],
            sign * (row == k or -1),
        )
    pivots = np.diag(u)
    condition = abs(a).sum(1).max() * abs(inverse / pivots[:, None]).sum(1).max()
    wrong = abs(result[1] - np.log(abs(pivots)).sum()) + abs(
        result[0] - sign * np.sign(pivots).prod()
    )
    return wrong / (condition + abs(np.log(abs(pivots))).sum())


def length_error(result, x):
    exact = np.sqrt((x.astype(WIDE) ** 2).sum())
    return abs(result - exact) / (exact + np.finfo(x.dtype).tiny)


# Each takes a square matrix and one with as many rows, and comes with the error of its result.
OPERATIONS = {
    "dot": (
        lambda a, b: np.dot(b.ravel(), b.ravel()[::-1]),
        lambda r, a, b: product_error(r, b.ravel(), b.ravel()[::-1]),
    ),
    "norm": (lambda a, b: np.linalg.norm(b), lambda r, a, b: length_error(r, b)),
    "column": (lambda a, b: np.linalg.norm(b[:, 0]), lambda r, a, b: length_error(r, b[:, 0])),
    "left": (lambda a, b: a[0] @ b, lambda r, a, b: product_error(r, a[0], b)),
    "right": (lambda a, b: b.T.copy() @ a[0], lambda r, a, b: product_error(r, b.T, a[0])),
    "product": (lambda a, b: a @ b, product_error),
    "transposed": (lambda a, b: b.T @ a.T, lambda r, a, b: product_error(r, b.T, a.T)),
    "inverse": (lambda a, b: np.linalg.inv(a), lambda r, a, b: residual(r, a, np.eye(len(a)))),
    "solve": (lambda a, b: np.linalg.solve(a, b), lambda r, a, b: residual(a, r, b)),
    "slogdet": (lambda a, b: np.linalg.slogdet(a), lambda r, a, b: determinant_error(r, a)),
    "cholesky": (
        lambda a, b: np.linalg.cholesky(a),
        lambda r, a, b: residual(r, r.T, np.tril(a) + np.tril(a, -1).T),
    ),
}
# With this shape of `b`, the code is compiled for constant sizes.
FIXED = (3, 2)


def draw(name, dtype, seed):
    rng, kind, info = np.random.default_rng(seed), KINDS[seed % len(KINDS)], np.finfo(dtype)
    rows, columns = FIXED if seed % 3 == 0 else rng.integers(1, 11, 2)
    if seed % 3 == 1:
        rows = columns = rng.integers(2, 5)
    a, b = rng.normal(size=(rows, rows)), rng.normal(size=(rows, columns))
    if kind == "scaled":
        a *= 10 ** rng.uniform(-3, 3, (rows, 1)) * 10 ** rng.uniform(-3, 3, rows)
        b *= 10 ** rng.uniform(-3, 3, b.shape)
    elif kind == "ill":
        left, _, right = np.linalg.svd(a)
        a = left * np.geomspace(1, info.eps ** rng.random(), rows) @ right
    elif kind in ("singular", "whole"):
        a, b = np.round(3 * a), np.round(b)
        if kind == "singular":
            a[-1] = rng.integers(-2, 3, rows - 1) @ a[:-1]
    a = a @ a.T if name == "cholesky" and seed % 10 else a
    if kind == "extreme":
        # A norm must survive squares that overflow. Elsewhere, that depends on the order of a sum.
        reach = 0.98 if name in ("norm", "column") else 0.45
        a, b = (it * float(info.max) ** rng.uniform(-reach, reach) for it in (a, b))
    elif kind == "special":
        for it in (a, b):
            it.flat[rng.integers(it.size)] = rng.choice([np.nan, np.inf, -np.inf, 0.0])
    return a.astype(dtype), b.astype(dtype)


@cache
def compiled(name):
    general, (rows, columns) = njit(OPERATIONS[name][0], inline="always"), FIXED

    @njit
    def run(a, b):
        if b.shape != FIXED:
            return general(a, b)
        small_a, small_b = np.empty((rows, rows), a.dtype), np.empty((rows, columns), a.dtype)
        for i in range(rows):
            for j in range(rows):
                small_a[i, j] = a[i, j]
            for j in range(columns):
                small_b[i, j] = b[i, j]
        return general(small_a, small_b)

    return run


def outcomes(packages, name, dtype, seeds):
    """Runs in a worker. `packages` lends SciPy to stock."""
    sys.path.append(packages)
    warnings.simplefilter("ignore")
    found = []
    for seed in seeds:
        try:
            found.append(np.array(compiled(name)(*draw(name, dtype, seed)), dtype))
        except np.linalg.LinAlgError as error:
            found.append(str(error))
    return found


def nature(outcome):
    """What must be the same on both sides: the error, or which items are finite."""
    return outcome if isinstance(outcome, str) else np.isfinite(outcome).tolist()


def check(workers, name, dtype, seeds):
    """The faults, and each side's worst error."""
    sides = on_both(workers, "outcomes", sysconfig.get_path("platlib"), name, dtype, seeds)
    faults, worst = [], {kind: np.zeros(2) for kind in KINDS}
    for seed, ours, stock in zip(seeds, *sides, strict=True):
        if nature(ours) != nature(stock):
            faults.append(f"{name}, {dtype}, seed {seed}: {ours}, and on stock {stock}")
        elif not isinstance(stock, str):
            with np.errstate(all="ignore"):
                errors = [OPERATIONS[name][1](it, *draw(name, dtype, seed)) for it in (ours, stock)]
            units = [
                np.max(it, initial=0, where=np.isfinite(it)) / np.finfo(dtype).eps for it in errors
            ]
            kind = KINDS[seed % len(KINDS)]
            worst[kind] = np.maximum(worst[kind], units)
    for kind, (ours, stock) in worst.items():
        if ours > max(FACTOR * stock, UNITS):
            faults.append(f"{name}, {dtype}, {kind}: {ours:.1f} units, and on stock {stock:.1f}")
    return faults, np.max(list(worst.values()), axis=0)


def main():
    parser = cli.parser(__doc__)
    cli.add_seeds(parser, 5000, "for each operation")
    cli.add_list(parser, "--operations", OPERATIONS)
    options = parser.parse_args()
    seeds, faults, rows = cli.seeds(options), [], []
    with start(Side("flow"), "fuzz_algebra") as ours, start(STOCK, "fuzz_algebra") as stock:
        for name in options.operations:
            for dtype in ("float32", "float64"):
                found, worst = check((ours, stock), name, dtype, seeds)
                faults += found
                rows.append([f"{name}, {dtype}", *(f"{it:.2f}" for it in worst)])
    cli.print_table(["worst error, in units of the last place", "ours", "stock"], rows)
    print(*faults, f"{len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
