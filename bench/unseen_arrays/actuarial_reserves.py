"""Project a book of life policies month by month, and discount its cash flows."""

import numpy as np
from numba import njit


@njit
def reserve(ages, terms, premiums, benefits, months):
    in_force = np.ones(len(ages))
    value = np.zeros(len(ages))
    mortality = 0.00005 * np.exp(0.085 * (ages - 20)) / 12
    discount = 1.0
    for month in range(months):
        active = terms > month
        deaths = in_force * mortality * active
        lapses = (in_force - deaths) * np.where(terms - month < 24, 0.001, 0.004)
        value += discount * (deaths * benefits - in_force * premiums * active)
        in_force -= deaths + lapses
        mortality *= 1.007
        discount /= 1.0025
    return round(value.sum() + value[value > 0].mean(), 2)


def make():
    rng = np.random.default_rng(11)
    n = 20_000
    ages, terms = rng.integers(20, 65, n), rng.integers(60, 360, n).astype(np.int16)
    return reserve, (ages, terms, rng.uniform(10, 80, n), rng.uniform(5e4, 5e5, n), 240)
