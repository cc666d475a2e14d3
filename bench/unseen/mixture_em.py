"""Fit a mixture of normal distributions by expectation maximisation, on bootstrap samples."""

import numpy as np
from numba import njit


@njit
def logsumexp(values):
    top = values.max()
    return top + np.log(np.sum(np.exp(values - top)))


@njit
def fit(x, k, iterations):
    means = np.percentile(x, np.linspace(15, 85, k))
    variances = np.full(k, x.var())
    weights = np.ones(k) / k
    for _ in range(iterations):
        count, first, second = np.zeros(k), np.zeros(k), np.zeros(k)
        offset = np.log(weights) - 0.5 * np.log(2 * np.pi * variances)
        for value in x:
            log_density = offset - (value - means) ** 2 / (2 * variances)
            share = np.exp(log_density - logsumexp(log_density))
            count += share
            first += share * value
            second += share * value**2
        weights, means = count / len(x), first / count
        variances = second / count - means**2
    return weights, means, variances


@njit
def standard_error(x, k, samples):
    np.random.seed(3)
    estimates = []
    for _ in range(samples):
        _, means, _ = fit(np.random.choice(x, len(x)), k, 15)
        estimates.append(means.max() - means.min())
    return round(np.array(estimates).std(), 6)


def make():
    rng = np.random.default_rng(24)
    x = rng.normal(rng.choice([-3.0, 0.5, 4.0], 500), 1.0)
    return standard_error, (x, 3, 30)
