"""Formulas that predict an amount, with the interval in which one patient's value should fall."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from bedside.arrays import Floats
from bedside.fitted.formula import Formula, Linear, Matrix, dense, require


@dataclass(frozen=True, eq=False)
class MeanAmount(Formula):
    members: tuple[Formula, ...]

    def __call__(self, X: Matrix) -> Floats:
        return np.mean([member(X) for member in self.members], axis=0)


@dataclass(frozen=True, eq=False)
class Bounded(Formula):
    """Values moved to the nearest that the outcome can take."""

    lowest: float | None
    highest: float | None

    def __call__(self, X: Matrix) -> Floats:
        lowest = -np.inf if self.lowest is None else self.lowest
        return np.asarray(np.clip(X, lowest, np.inf if self.highest is None else self.highest))


@dataclass(frozen=True, eq=False)
class ClassicalSpread:
    """Of least squares: the residual variance, and the `covariance` of intercept and weights."""

    variance: float
    covariance: Floats

    def __call__(self, X: Matrix, predictions: Floats) -> Floats:
        design = np.hstack([np.ones_like(predictions), dense(X)])
        of_line = np.sum(design @ self.covariance * design, axis=1, keepdims=True)
        return np.sqrt(self.variance + np.maximum(of_line, 0))


@dataclass(frozen=True, eq=False)
class FittedSpread:
    """Its logarithm is a broken line in the prediction, plus perhaps a line in the terms.

    It stays within `limits`, so that an unusual patient's interval neither vanishes nor explodes.
    """

    knots: Floats
    heights: Floats
    of_terms: Linear | None
    limits: Bounded

    def __post_init__(self) -> None:
        require(self.knots.size and self.knots.shape == self.heights.shape, "knots differ")

    def __call__(self, X: Matrix, predictions: Floats) -> Floats:
        logarithm = np.interp(predictions, self.knots, self.heights)
        return np.exp(self.limits(logarithm + (self.of_terms(X) if self.of_terms else 0)))


@dataclass(frozen=True, eq=False)
class WithInterval(Formula):
    """Three columns: the prediction, and the ends of its 95% interval for one patient.

    The ends lie `below` and `above` times the spread from the prediction. These multiples are
    given for the predictions in `knots`, and joined by straight lines.
    """

    mean: Formula
    spread: ClassicalSpread | FittedSpread
    knots: Floats
    below: Floats
    above: Floats
    possible: Bounded

    def __post_init__(self) -> None:
        same = self.knots.shape == self.below.shape == self.above.shape
        require(self.knots.size and same, "knots differ")

    def __call__(self, X: Matrix) -> Floats:
        predictions = self.mean(X)
        multiples = [np.interp(predictions, self.knots, side) for side in (-self.below, self.above)]
        margins = self.spread(X, predictions) * np.hstack(multiples)
        return np.hstack([predictions, self.possible(predictions + margins)])

    def mixture(self, draws: Floats) -> Floats:
        """The interval widens by as much as the draws disagree."""
        predictions = draws[:, :, :1].mean(axis=0)
        squares = np.mean((draws[:, :, 1:] - draws[:, :, :1]) ** 2, axis=0)
        margins = np.sqrt(squares + ndtri(0.975) ** 2 * draws[:, :, :1].var(axis=0)) * [-1, 1]
        return np.hstack([predictions, self.possible(predictions + margins)])
