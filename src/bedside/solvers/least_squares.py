"""Weighted least squares with a ridge penalty, at many penalties for the price of one."""

import numpy as np

from bedside.arrays import Floats


def ridge_path(X: Floats, y: Floats, weights: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """Minimise Σ weight × residual² + penalty × ‖slopes‖², for penalties above 0.

    The slopes have a column, and the intercepts a value, for each penalty.
    """
    centre, level = weights @ X / weights.sum(), weights @ y / weights.sum()
    roots = np.sqrt(weights)
    rooted = (X - centre) * roots[:, None]
    values, vectors = np.linalg.eigh(rooted.T @ rooted)
    along = (roots * (y - level)) @ rooted @ vectors
    slopes = vectors @ (along[:, None] / (np.maximum(values, 0)[:, None] + penalties))
    return slopes, level - centre @ slopes
