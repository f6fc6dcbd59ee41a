"""The score test of proportional hazards (Grambsch and Therneau 1994), as in R's survival 3."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from bedside.arrays import Floats, Integers
from bedside.solvers.cox import CoxFit, cluster_sums
from bedside.solvers.risk_sets import CoxRiskSets


class Drift(NamedTuple):
    """The test that some terms' hazard ratios change with time."""

    statistic: float
    df: int
    p: float


def proportionality_tests(
    fit: CoxFit,
    terms: Sequence[Integers],
    *,
    robust: bool = False,
    clusters: Integers | None = None,
) -> list[Drift]:
    """For each set of terms, the test of adding their products with Kaplan-Meier time.

    `robust` takes the score's variance from the rows or clusters, as sampling weights need.
    """
    likelihood, X = fit.likelihood, fit.centred
    clock = _kaplan_meier_time(likelihood.sets)
    crossed = likelihood.information(X, clock)
    explained = fit.covariance @ crossed
    residuals = likelihood.score_residuals(X, clock) - likelihood.score_residuals(X) @ explained
    score = residuals.sum(axis=0)
    if robust:
        residuals = cluster_sums(residuals, clusters)
        variance = residuals.T @ residuals
    else:
        variance = likelihood.information(X, clock**2) - crossed @ explained

    def test(places: Integers) -> Drift:
        own = places[fit.estimable[places]]
        spread = np.sqrt(fit.information.diagonal()[own])
        values, vectors = np.linalg.eigh(variance[np.ix_(own, own)] / np.outer(spread, spread))
        kept = values > 1e-10
        if not kept.any():
            return Drift(np.nan, 0, np.nan)
        statistic = float(np.sum((score[own] / spread @ vectors[:, kept]) ** 2 / values[kept]))
        return Drift(statistic, int(kept.sum()), float(chdtrc(kept.sum(), statistic)))

    return [test(places) for places in terms]


def _kaplan_meier_time(sets: CoxRiskSets) -> Floats:
    """The share who have had the event just before each step, without strata or weights."""
    pooled = CoxRiskSets(sets.times[sets.step], sets.event)
    hazard = pooled.ending(pooled.observed) / pooled.at_risk(pooled.weights)
    before = 1 - np.r_[1, np.cumprod(1 - hazard)]
    return before[np.searchsorted(pooled.times, sets.times)]
