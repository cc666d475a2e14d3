"""Train a naive Bayes filter on messages, and score them with it."""

import numpy as np
from numba import njit, types
from numba.typed import Dict, List


@njit
def accuracy(messages, is_spam):
    spam = Dict.empty(types.unicode_type, types.int64)
    ham = Dict.empty(types.unicode_type, types.int64)
    for message, label in zip(messages, is_spam):
        counts = spam if label else ham
        for word in message.split():
            counts[word] = counts.get(word, 0) + 1
    right = 0
    for message, label in zip(messages, is_spam):
        score = 0.0
        for word in message.split():
            score += np.log((spam.get(word, 0) + 1) / (ham.get(word, 0) + 1))
        right += (score > 0) == label
    return right


def make():
    rng = np.random.default_rng(26)
    words = ["".join(rng.choice(list("etaoinshr"), rng.integers(2, 9))) for _ in range(3000)]
    messages = List(" ".join(rng.choice(words, 25)) for _ in range(3000))
    return accuracy, (messages, rng.random(3000) < 0.5)
