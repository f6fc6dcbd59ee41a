"""The 95% interval for one patient, from the residuals of rows that a fit had not seen.

Each residual is divided by a fitted spread, and each tail takes its own quantile of these scores
(normalised cross-conformal prediction). So nothing assumes a constant variance or a symmetric
error, and the model keeps a few quantiles in place of its patients' residuals.
"""

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from bedside.arrays import Floats, Integers
from bedside.fitted.amounts import Bounded, FittedSpread, WithInterval
from bedside.fitted.formula import Formula, Linear
from bedside.learners.continuous.ridge_path import tuned_ridge
from bedside.learners.training import TrainingRows
from bedside.metrics import influence
from bedside.solvers.standardised import Standardised

TAIL = 0.025
# The share of rows, and the rows, that must lie at an extreme for it to be the end of a scale.
_PILED_SHARE, _PILED_ROWS = 0.05, 10
# With fewer residuals than this, a fitted spread would add more noise than it removes.
_FEWEST_FOR_SPREAD = 100
_ROWS_FOR_A_KNOT, _MOST_KNOTS = 150, 7
_ROWS_FOR_A_BAND, _MOST_BANDS = 400, 6
_ROWS_FOR_A_TERM, _MOST_TERMS = 20, 500


def possible_values(y: Floats) -> Bounded:
    """An outcome that was never negative is taken to be one that cannot be."""

    def if_piled(extreme: float) -> float | None:
        rows = np.count_nonzero(y == extreme)
        return float(extreme) if rows >= max(_PILED_ROWS, _PILED_SHARE * len(y)) else None

    lowest = if_piled(y.min())
    return Bounded(0.0 if lowest is None and y.min() >= 0 else lowest, if_piled(y.max()))


def from_residuals(mean: Formula, held_out: Floats, rows: TrainingRows, seed: int) -> WithInterval:
    possible = possible_values(rows.y)
    if not (known := ~np.isnan(held_out)).all():
        groups = None if rows.groups is None else rows.groups[known]
        rows = TrainingRows.of(rows.X[known], rows.y[known], groups, rows.weights[known])
    residuals = rows.y - held_out[known]
    spread, held_out_spread = _fit_spread(rows, held_out[known], residuals, seed)
    scores = residuals / held_out_spread
    knots, bands = _bands(held_out[known])
    below, above = (
        _multiples(side, held_out[known], knots, bands, rows) for side in (-scores, scores)
    )
    return WithInterval(mean, spread, knots, below, above, possible)


def _bands(predictions: Floats) -> tuple[Floats, list[Integers]]:
    """The middles and the rows of ranges of predictions, each with enough rows to show a tail."""
    count = np.clip(predictions.size // _ROWS_FOR_A_BAND, 1, _MOST_BANDS)
    bands = np.array_split(np.argsort(predictions, kind="stable"), count)
    knots = np.array([np.median(predictions[band]) for band in bands])
    if np.all(np.diff(knots) > 0):
        return knots, bands
    return knots[:1], [np.arange(predictions.size)]


def _multiples(
    scores: Floats, predictions: Floats, knots: Floats, bands: list[Integers], rows: TrainingRows
) -> Floats:
    """One tail's reach in each band, as the errors' shape may change with the prediction."""
    overall = _upper_quantile(scores, rows.weights, rows.groups)
    if len(bands) == 1 or not overall:
        return np.full(len(bands), overall)
    shape = np.array([_upper_quantile(scores[band], rows.weights[band], None) for band in bands])
    shape = np.maximum(shape, 0.1 * overall)
    evened = scores / np.interp(predictions, knots, shape)
    return shape * _upper_quantile(evened, rows.weights, rows.groups)


def _fit_spread(
    rows: TrainingRows, predictions: Floats, residuals: Floats, seed: int
) -> tuple[FittedSpread, Floats]:
    """A ridge regression of the residuals' log size, and each row's spread from a fit without it.

    Where the variance is constant the penalty grows, and the spread is constant too.
    """
    sizes = np.abs(residuals)
    count = np.clip(len(rows) // _ROWS_FOR_A_KNOT, 2, _MOST_KNOTS)
    knots = np.unique(np.quantile(predictions, np.linspace(0.02, 0.98, count)))
    if len(rows) < _FEWEST_FOR_SPREAD or knots.size < 2 or not np.median(sizes):
        return FittedSpread(np.zeros(1), np.zeros(1), None, Bounded(0, 0)), np.ones(len(rows))
    # Ramps from knot to knot: a penalty on their weights flattens the line.
    ramps = np.clip((predictions[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    most_terms = min(len(rows) // _ROWS_FOR_A_TERM, _MOST_TERMS)
    with_terms = not sparse.issparse(rows.X) and rows.X.shape[1] <= most_terms
    scaled = Standardised(np.hstack([ramps, rows.X]) if with_terms else ramps)
    # The prediction is the likeliest cause of a changing spread, so it is penalised least.
    scaled.factor[: ramps.shape[1]] *= 3
    # A residual near 0 is luck, and its logarithm would be an outlier.
    logarithms = np.log(sizes + 0.1 * np.median(sizes))
    penalties = len(rows) * np.logspace(3, -3, 13)
    fit = tuned_ridge(scaled, logarithms, rows.weights, rows.folds(seed), penalties)
    rises, of_terms = np.split(fit.line.weights, [ramps.shape[1]])
    limits = Bounded(*np.quantile(fit.held_out, [0.005, 0.995]).tolist())
    spread = FittedSpread(
        knots,
        fit.line.intercept + np.r_[0, np.cumsum(rises)],
        Linear(of_terms, np.zeros(1)) if with_terms else None,
        limits,
    )
    return spread, np.exp(limits(fit.held_out))


def _upper_quantile(scores: Floats, weights: Floats, groups: Integers | None) -> float:
    """What a new score passes one time in forty, allowing for the sample's size.

    A new score passes the k-th highest of n with the chance k / (n + 1). Here n is what the rows
    are worth, given their weights and their likeness within a patient.
    """
    order = np.argsort(-scores)
    shares = weights[order] / weights.sum()
    places = np.cumsum(shares) - shares / 2
    worth = 1 / float(shares @ shares)
    if groups is not None:
        ranks = influence.mean(places, shares)
        design_effect = (ranks.standard_error(groups[order]) / ranks.standard_error()) ** 2
        worth /= max(design_effect, 1)
    worth = max(worth, 2)
    place = (TAIL * (worth + 1) - 0.5) / worth
    quantile = float(np.interp(place, places, scores[order]))
    if TAIL * (worth + 1) < 1:
        # Too few rows to have seen the tail, so Student's t says how far it may reach.
        normal = stdtrit(worth - 1, 1 - TAIL) * np.sqrt(shares @ scores[order] ** 2)
        quantile = max(quantile, float(normal))
    return max(quantile, 0.0)
