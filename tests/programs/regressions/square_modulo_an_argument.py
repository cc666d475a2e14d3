"""A square that needs all 64 bits is divided as Python divides it, by a number of either sign."""

from numba import njit


@njit
def rho(x, modulus, steps):
    for _ in range(steps):
        x = (x * x + 1) % modulus
    return x


@njit
def quotient(a, divisor):
    x = a & 0xFFFFFFFF
    return (x * x + 1) // divisor


X, PRIME = 4191553796, 4294967291
assert rho(X, PRIME, 20) == rho.py_func(X, PRIME, 20)
for divisor in (PRIME, -PRIME, 7, -7):
    for x in (X, 12, 0):
        assert rho(x, divisor, 1) == rho.py_func(x, divisor, 1), (x, divisor)
        assert quotient(x, divisor) == quotient.py_func(x, divisor), (x, divisor)
