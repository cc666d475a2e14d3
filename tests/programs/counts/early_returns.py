"""Prints the refops in the IR of a function whose 48 early returns each keep twelve arrays."""

import re

import numpy as np
from numba import njit

ARRAYS, RETURNS = 12, 48
exits = "".join(f"    if x < edges[{i}]:\n        return {i}, usual\n" for i in range(RETURNS))
scope = {"__name__": __name__}
exec(f"def classify(x, edges, usual, fallback):\n{exits}    return -1, fallback\n", scope)
classify = njit(scope["classify"])

edges, usual, fallback = np.arange(float(RETURNS)), (np.zeros(1),) * ARRAYS, (np.ones(1),) * ARRAYS
for x, expected in ((30.5, (31, 0.0)), (99.0, (-1, 1.0))):
    index, tables = classify(x, edges, usual, fallback)
    assert (index, tables[-1][0]) == expected
listing = classify.inspect_llvm(classify.signatures[0])
print(len(re.findall(r"call .*@NRT_(?:in|de)cref\(", listing)))
