"""The AUC within folds, with an interval that allows for the training rows that folds share.

Test rows alone give DeLong's variance. But a row also trains the models that judge the others,
which correlates the folds: with no signal, the true variance is about twice DeLong's. That
covariance is at most the variance that retraining gives to the rows' placement values (by Cauchy
and Schwarz, on the second-order terms of Hoeffding's decomposition), and the refits are a grouped
jackknife that estimates it. Adding it widens the interval only where the model is unstable.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtr, stdtrit

from bedside.arrays import Floats, Integers
from bedside.metrics.discrimination import RankingCurve, placement_shares, ranking_curve
from bedside.metrics.estimate import Estimate
from bedside.metrics.tally import tally
from bedside.validation import scheme
from bedside.validation.held_out import HeldOut

# The jackknife overstates the instability of models that memorise rows or draw random numbers.
MOST_ADDED_VARIANCE = 3.0
_CURVE_POINTS = 201


@dataclass(frozen=True, eq=False)
class FoldAuc:
    """An AUC and what moves it. All are linear, so means and differences of AUCs have them too."""

    value: float
    rows: Floats
    """Each row's share of the error, as a test row."""
    folds: Floats
    """Each fold's share."""
    refits: Floats
    """By repeat, refit and row of the panel: the row's share, were that refit the model."""


@dataclass(frozen=True)
class Uncertainty:
    standard_error: float
    df: int
    widening: float
    """The standard error over that which the test rows alone would give."""

    @property
    def margin(self) -> float:
        return float(stdtrit(self.df, 0.975)) * self.standard_error

    def p(self, change: float) -> float:
        if self.standard_error > 1e-14:
            return float(2 * stdtr(self.df, -abs(change) / self.standard_error))
        return 1.0 if abs(change) < 1e-14 else math.nan


def fold_auc(held: HeldOut, name: str) -> FoldAuc:
    """NaN if no fold has both outcomes."""
    events, units = held.y == 1, held.units
    parts = [
        (
            number,
            rows,
            weight,
            placement_shares(events[rows], held.risks[name][repeat, rows], _weights(held, rows)),
        )
        for repeat, number, rows, weight in _folds(held)
    ]
    sampling = _weights_or_ones(held)
    total = sum(weight for _, _, weight, _ in parts)
    of_rows, of_folds = np.zeros(events.size), np.zeros(held.fold.max() + 1)
    areas = [
        np.average(placed[events[rows]], weights=sampling[rows[events[rows]]])
        for _, rows, _, placed in parts
    ]
    value = float(np.average(areas, weights=[part[2] for part in parts])) if parts else math.nan
    for (number, rows, weight, placed), area in zip(parts, areas, strict=True):
        of_folds[number] += weight / total * (area - value)
        for side in (events[rows], ~events[rows]):
            own = sampling[rows[side]]
            count = np.unique(units[rows[side]][own > 0]).size
            # One patient has no spread about their own fold's AUC.
            centre, scale = (area, math.sqrt(count / (count - 1))) if count > 1 else (value, 1)
            of_rows[rows[side]] += (
                weight / total * (placed[side] - centre) * scale * own / own.sum()
            )
    return FoldAuc(value, of_rows, of_folds, _refit_shares(held, name))


def combined(aucs: Sequence[FoldAuc], weights: Sequence[float]) -> FoldAuc:
    parts = zip(*(vars(auc).values() for auc in aucs), strict=True)
    return FoldAuc(*(sum(w * x for w, x in zip(weights, part, strict=True)) for part in parts))  # type: ignore[arg-type]


def uncertainty(auc: FoldAuc, held: HeldOut) -> Uncertainty:
    tested, units = held.tested, held.units
    fewest = min(np.unique(units[tested & (held.y == k)]).size for k in range(held.y.max() + 1))
    if fewest < 2 or math.isnan(auc.value):
        return Uncertainty(math.nan, 1, math.nan)
    by_patient = float(np.square(np.bincount(units, auc.rows)).sum())
    if by_patient < 1e-28:
        return Uncertainty(0.0, fewest - 1, 1.0)
    sites = np.unique(held.fold[0, tested]).size if held.method == scheme.SITES else 0
    retraining = 0.0
    if sites != 1:
        retraining = auc.refits.var(axis=1).sum(axis=-1).mean() * refit_inflation(held)
    widening = math.sqrt(1 + min(MOST_ADDED_VARIANCE, retraining / float(auc.rows @ auc.rows)))
    found = Uncertainty(math.sqrt(by_patient) * widening, fewest - 1, widening)
    if sites < 2:
        return found
    error = math.sqrt(auc.folds @ auc.folds * sites / (sites - 1))
    between = Uncertainty(error, sites - 1, error / math.sqrt(by_patient))
    return max(found, between, key=lambda each: each.margin)


def refit_inflation(held: HeldOut) -> int:
    """The variance between fresh samples over that between refits, which share most rows."""
    refits = next(iter(held.panel_risks.values())).shape[1]
    return 1 if held.method == scheme.BOOTSTRAP else refits - 1


def auc_interval(value: float, spread: Uncertainty) -> Estimate:
    """Symmetric on the logit scale."""
    if not 0 < value < 1:
        return Estimate(value, value - spread.margin, value + spread.margin)
    margin = spread.margin / (value * (1 - value))
    return Estimate(value, *expit(logit(value) + np.array([-margin, margin])))


def mean_roc(held: HeldOut, name: str) -> RankingCurve | None:
    """The folds' sensitivities at each specificity, averaged. It has no one threshold."""
    events = held.y == 1
    alarms = np.linspace(0, 1, _CURVE_POINTS)
    curves, weights = [], []
    for repeat, _, rows, weight in _folds(held):
        curve = ranking_curve(
            tally(events[rows], held.risks[name][repeat, rows], _weights(held, rows))
        )
        curves.append(np.interp(alarms, 1 - curve.specificity, curve.sensitivity))
        weights.append(weight)
    if not curves:
        return None
    unknown = np.full(_CURVE_POINTS + 1, np.nan)
    sensitivity = np.average(curves, axis=0, weights=weights)
    return RankingCurve(unknown, np.r_[0, sensitivity], np.r_[1, 1 - alarms], unknown)


def _folds(held: HeldOut) -> Iterator[tuple[int, int, Integers, float]]:
    """Each fold with both outcomes, and its weight, which is inverse to its AUC's variance."""
    sampling = _weights_or_ones(held)
    for repeat, fold in enumerate(held.fold):
        for number in np.unique(fold[fold >= 0]):
            rows = np.flatnonzero(fold == number)
            others, events = np.bincount(held.y[rows] == 1, sampling[rows], minlength=2)
            if events and others:
                yield repeat, int(number), rows, events * others / (events + others)


def _weights(held: HeldOut, rows: Integers) -> Floats | None:
    return None if held.weights is None else held.weights[rows]


def _weights_or_ones(held: HeldOut) -> Floats:
    return np.ones(held.y.size) if held.weights is None else held.weights


def _refit_shares(held: HeldOut, name: str) -> Floats:
    risks, events = held.panel_risks[name], held.y[held.panel] == 1
    weights, own = _weights(held, held.panel), _weights_or_ones(held)[held.panel]
    placed = np.array(
        [[placement_shares(events, refit, weights) for refit in one] for one in risks]
    )
    placed -= np.average(placed[..., events], axis=-1, weights=own[events], keepdims=True)
    placed *= own / np.where(events, own[events].mean(), own[~events].mean())
    tested = np.bincount(held.y[held.tested], minlength=2)
    # Scaled so that the panel's sum of squares stands for that of all the tested rows.
    sizes = np.maximum(1, tested * np.bincount(events))
    return placed / np.sqrt(sizes)[events.astype(int)]
