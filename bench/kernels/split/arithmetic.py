"""Three lines take 1, 3 and 6 times as many steps of one recurrence."""

from numba import njit


@njit
def iterate(x, n):
    for _ in range(n):
        x = 3.9 * x * (1 - x) / (1 + 1e-9 * x)  # 1
    for _ in range(3 * n):
        x = 3.9 * x * (1 - x) / (1 + 1e-9 * x)  # 3
    for _ in range(6 * n):
        x = 3.9 * x * (1 - x) / (1 + 1e-9 * x)  # 6
    return x


def make():
    return iterate, (0.3, 100_000)
