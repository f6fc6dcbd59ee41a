"""Parts of small series for the tests to read."""

from datetime import date, timedelta

import numpy as np


def dates(count, days=7):
    return [date(2021, 1, 4) + timedelta(days * period) for period in range(count)]


def counts(count, mean=20, seed=0):
    return np.random.default_rng(seed).poisson(mean, count)


def lines(header, rows):
    return "\n".join([header, *rows]) + "\n"
