"""Learning how the predictors go together, so that a saved model can fill new patients' gaps."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from bedside.arrays import Floats
from bedside.fitted.features import Columns, Features
from bedside.fitted.imputer import SCORES, Imputer, Scales
from bedside.parallel import generator

DRAWS = 20
# A number with no more values than this is drawn as one of them.
_FEW_VALUES = 6
# Correlations are shrunk as if by this many more rows, in which the terms were unrelated.
_PRIOR_ROWS = 2


def learn_imputer(
    columns: Columns, completions: Sequence[Features], weights: Floats | None = None
) -> Imputer:
    stack = np.vstack([columns.values_of(each) for each in completions])
    counts = np.ones(len(stack)) if weights is None else np.tile(weights, len(completions))
    found = [
        _scale(column, counts, is_category)
        for column, is_category in zip(stack.T, columns.categorical, strict=True)
    ]
    scales = Scales(tuple(own for own, _ in found), np.array([g for _, g in found], np.int64))
    terms, shares = scales.terms(stack), counts / counts.sum()
    known = ~np.isnan(terms)
    mean = shares @ np.nan_to_num(terms) / np.maximum(shares @ known, 1e-300)
    centred = np.where(known, terms - mean, 0)
    covariance = centred.T * shares @ centred
    variance = np.maximum(covariance.diagonal(), 1e-6)
    covariance *= 1 - _PRIOR_ROWS / (_PRIOR_ROWS + len(completions[0]))
    np.fill_diagonal(covariance, variance)
    return Imputer(scales, mean, covariance, _chances(mean.size))


def _scale(column: Floats, weights: Floats, is_category: bool) -> tuple[Floats, bool]:
    known = ~np.isnan(column)
    distinct = np.unique(column[known])
    if is_category or distinct.size <= _FEW_VALUES:
        return distinct, False
    levels = ndtr(SCORES)
    return np.quantile(column[known], levels, weights=weights[known], method="inverted_cdf"), True


def _chances(terms: int) -> Floats:
    """Evenly spread for each term, and in mirrored pairs, so that a few draws do for many."""
    even = (np.arange(DRAWS // 2) + 0.5) / DRAWS
    rng = generator(0)
    half = rng.permuted(np.tile(even[:, None], terms), axis=0)
    half = np.where(rng.random(half.shape) < 0.5, half, 1 - half)
    return np.vstack([half, 1 - half])
