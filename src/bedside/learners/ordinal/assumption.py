"""Brant's (1990) test of proportional odds: has each term the same coefficient at every cut?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit

from bedside.arrays import Flags, Floats, Integers
from bedside.learners.logistic import DesignMatrix
from bedside.learners.training import TrainingRows
from bedside.metrics.grouped_calibration import ChiSquared
from bedside.solvers.logistic import fit_logistic, information
from bedside.solvers.sandwich import sandwich

MOST_COEFFICIENTS = 1_000
# A cut with fewer rows than this on one side cannot support a regression of its own.
_FEWEST_ON_A_SIDE = 5
# On standardised terms, an error this large means that the estimate is running off to infinity.
_LARGEST_ERROR = 10.0


@dataclass(frozen=True, eq=False)
class CutRegressions:
    """A logistic regression of "level ≥ k" for each k of `cuts`.

    `values` has a row for each cut and a column for each term, with NaN for what cannot be
    estimated. `covariance` is of those values, row after row.
    """

    cuts: Integers
    values: Floats
    covariance: Floats

    @property
    def errors(self) -> Floats:
        errors = np.sqrt(np.maximum(self.covariance.diagonal(), 0)).reshape(self.values.shape)
        return np.where(np.isnan(self.values), np.nan, errors)

    def test(self, terms: Flags | None = None) -> ChiSquared:
        """Wald's test that these terms, by default all, have one coefficient at every cut."""
        known = ~np.isnan(self.values) & (True if terms is None else terms)
        # Each coefficient is set against its term's at the cut before.
        term, cut = np.nonzero(known.T)
        places, is_same_term = cut * known.shape[1] + term, np.diff(term) == 0
        first, second = places[:-1][is_same_term], places[1:][is_same_term]
        if not first.size:
            return ChiSquared(math.nan, 0, math.nan)
        differences = self.values.ravel()[second] - self.values.ravel()[first]
        halfway = self.covariance[second] - self.covariance[first]
        covariance = halfway[:, second] - halfway[:, first]
        scale = np.sqrt(self.covariance.diagonal()[first] + self.covariance.diagonal()[second])
        values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
        kept = values > 1e-9
        statistic = float(np.sum((differences / scale @ vectors[:, kept]) ** 2 / values[kept]))
        df = int(kept.sum())
        return ChiSquared(statistic, df, float(chdtrc(df, statistic)) if df else math.nan)


def cut_regressions(rows: TrainingRows) -> CutRegressions | None:
    """None where under two cuts can be fitted. With weights or patients it uses the sandwich."""
    terms = rows.X.shape[1]
    fewest = max(_FEWEST_ON_A_SIDE, terms + 1)
    cuts = [k for k in np.unique(rows.y)[1:] if fewest <= np.sum(rows.y >= k) <= len(rows) - fewest]
    if len(cuts) < 2 or len(cuts) * terms > MOST_COEFFICIENTS:
        return None
    design = DesignMatrix.of(rows.X)
    to_slopes = design.to_own_units[1:]
    values, risks, pulls = np.full((len(cuts), terms), np.nan), [], []
    for place, cut in enumerate(cuts):
        found = fit_logistic(
            design.matrix, 1.0 * (rows.y >= cut), weights=rows.weights
        ).coefficients
        risks.append(risk := expit(design.matrix @ found))
        curvature = information(design.matrix, rows.weights * risk * (1 - risk))
        inverse = np.linalg.inv(curvature + 1e-10 * np.eye(len(curvature)))
        pulls.append(design.matrix @ inverse @ to_slopes.T)
        finite = design.kept[1:][inverse.diagonal()[1:] < _LARGEST_ERROR**2] - 1
        values[place, finite] = to_slopes[finite] @ found
    if rows.is_simple_sample:
        covariance = _model_covariance(risks, pulls)
    else:
        residuals = rows.weights * (np.less_equal.outer(cuts, rows.y) - np.array(risks))
        influence = [pull * own[:, None] for pull, own in zip(pulls, residuals, strict=True)]
        covariance = sandwich(np.eye(values.size), np.hstack(influence), rows.groups)
    return CutRegressions(np.array(cuts, dtype=np.int64), values, covariance)


def _model_covariance(risks: list[Floats], pulls: list[Floats]) -> Floats:
    """A row that reaches a higher cut has reached the lower too, which ties their residuals."""

    def block(j: int, k: int) -> Floats:
        shared = risks[max(j, k)] - risks[j] * risks[k]
        return (pulls[j].T * shared) @ pulls[k]

    return np.block([[block(j, k) for k in range(len(risks))] for j in range(len(risks))])
