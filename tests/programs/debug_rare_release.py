"""A function with debug info holds an array across a release that seldom runs."""

from numba import njit, types

A = types.float64[::1]


@njit((types.ListType(A), A, types.boolean), debug=True, boundscheck=False)
def f(box, a, c):
    if c:
        box.clear()
    n = 7
    for i in range(a.size):
        a[i] = n


print("compiled")
