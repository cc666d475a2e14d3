"""vectorizers: strings and typed dicts. Count the Lempel-Ziv phrases of a text."""

import numpy as np
from numba import types
from numba.typed import Dict

from support.alone import import_alone

mixed_gram = import_alone("vectorizers.mixed_gram_vectorizer")


def phrases(text):
    counts = Dict.empty(types.unicode_type, types.int64)
    mixed_gram.lempel_ziv_based_encode(text, counts, mixed_gram.identity_hash, 1 << 20)
    return len(counts), counts["a"]


def make():
    rng = np.random.default_rng(24)
    letters = list("abcdefghijklmnop")
    words = ["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(500)]
    return phrases, (" ".join(rng.choice(words, 60_000)),)
