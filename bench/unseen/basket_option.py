"""Price an Asian basket option with a knock-out barrier by Monte Carlo, on correlated assets."""

import numpy as np
from numba import njit


@njit
def payoff(spot, vol, chol, weights, rate, strike, barrier, dates):
    dt = 1.0 / dates
    prices = spot.copy()
    average = 0.0
    for _ in range(dates):
        shocks = chol @ np.random.standard_normal(len(spot))
        prices = prices * np.exp((rate - 0.5 * vol**2) * dt + vol * np.sqrt(dt) * shocks)
        if np.any(prices < barrier * spot):
            return 0.0
        average += np.sum(weights * prices) / dates
    return max(average - strike, 0.0)


@njit
def price(spot, vol, correlation, weights, rate, strike, paths):
    np.random.seed(7)
    chol = np.linalg.cholesky(correlation)
    payoffs = np.empty(paths)
    for p in range(paths):
        payoffs[p] = payoff(spot, vol, chol, weights, rate, strike, 0.6, 12)
    return round(np.exp(-rate) * payoffs.mean(), 6)


def make():
    spot = np.array([100.0, 95.0, 110.0, 80.0, 120.0])
    vol = np.array([0.2, 0.25, 0.18, 0.3, 0.22])
    correlation = 0.4 + 0.6 * np.eye(5)
    return price, (spot, vol, correlation, np.full(5, 0.2), 0.03, 100.0, 15_000)
