"""Correct the words of a text: try every single edit, and take the commonest known word."""

import numpy as np
from numba import njit
from numba.typed import Dict

LETTERS = "etaoinshrdlu"


@njit
def edits(word):
    found = []
    for i in range(len(word) + 1):
        left, right = word[:i], word[i:]
        if right:
            found.append(left + right[1:])
        if len(right) > 1:
            found.append(left + right[1] + right[0] + right[2:])
        for letter in LETTERS:
            found.append(left + letter + right)
            if right:
                found.append(left + letter + right[1:])
    return found


@njit
def correct(word, frequency):
    if word in frequency:
        return word
    best, best_count = word, 0
    for candidate in edits(word):
        count = frequency.get(candidate, 0)
        if count > best_count:
            best, best_count = candidate, count
    return best


@njit
def proofread(text, frequency):
    fixed = [correct(token.strip(".,").lower(), frequency) for token in text.split()]
    result = " ".join(fixed)
    return len(result) + result.count("e")


def make():
    rng = np.random.default_rng(25)
    words = ["".join(rng.choice(list(LETTERS), rng.integers(3, 9))) for _ in range(3000)]
    frequency = Dict()
    for rank, word in enumerate(words):
        frequency[word] = 100_000 // (rank + 1)
    tokens = [
        rng.choice(
            [word, word.title(), word + ",", word[1:], word + "s"], p=[0.5, 0.1, 0.1, 0.15, 0.15]
        )
        for word in rng.choice(words, 6000)
    ]
    return proofread, (" ".join(tokens), frequency)
