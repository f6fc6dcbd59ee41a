"""Calibration by a logistic curve."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from bedside.arrays import Floats
from bedside.calibrators.base import Calibrator, ScoreTally, on_log_odds
from bedside.fitted.formula import LOGISTIC, Formula, chain, line
from bedside.solvers.firth import fit_firth
from bedside.solvers.logistic import fit_logistic, with_intercept


class PlattCalibrator(Calibrator):
    """A logistic curve in the score as it is, fitted to smoothed targets (Platt 1999).

    >>> PlattCalibrator().fit([-2, -1, 1, 2], [0, 0, 1, 1]).predict([0]).round(2)
    array([0.5])
    """

    def _learn(self, tally: ScoreTally, are_risks: bool) -> Formula:
        return rising_sigmoid(tally, smoothed_targets(tally))


class LogisticCalibrator(Calibrator):
    """A new intercept and slope for the log-odds; Firth's if the scores separate the classes."""

    def _learn(self, tally: ScoreTally, are_risks: bool) -> Formula:
        scale = on_log_odds(are_risks)
        tally = tally.through(scale)
        return chain(scale, rising_sigmoid(tally, tally.events / tally.counts))


class InterceptCalibrator(Calibrator):
    """A shift of the log-odds that makes the mean risk equal the event rate.

    Scores that are not risks are taken to be log-odds.
    """

    def _learn(self, tally: ScoreTally, are_risks: bool) -> Formula:
        scale = on_log_odds(are_risks)
        tally = tally.through(scale)
        shift = matching_intercept(tally.scores, tally.counts, tally.rate)
        return chain(scale, line(shift, 1), LOGISTIC)


def smoothed_targets(tally: ScoreTally) -> Floats:
    events, others = tally.events, tally.counts - tally.events
    high, low = (events.sum() + 1) / (events.sum() + 2), 1 / (others.sum() + 2)
    return (events * high + others * low) / tally.counts


def rising_sigmoid(tally: ScoreTally, targets: Floats, least_slope: float = 0.0) -> Formula:
    """The best logistic curve whose slope is at least `least_slope`."""
    if tally.scores.size == 1:
        return chain(line(logit(tally.rate), 0), LOGISTIC)
    standardiser = tally.standardiser()
    design = with_intercept(standardiser(tally.scores[:, None]))
    fit = fit_logistic(design, targets, weights=tally.counts, tolerance=1e-10)
    intercept, slope = (
        fit_firth(design, targets, weights=tally.counts) if fit.separated else fit
    ).coefficients
    if slope * np.ptp(design[:, 1]) > least_slope * np.ptp(tally.scores):
        return chain(standardiser, line(intercept, slope), LOGISTIC)
    mean = float(np.average(targets, weights=tally.counts))
    intercept = matching_intercept(least_slope * tally.scores, tally.counts, mean)
    return chain(line(intercept, least_slope), LOGISTIC)


def matching_intercept(log_odds: Floats, weights: Floats | None, rate: float) -> float:
    """What must be added to the log-odds for the mean risk to be `rate`."""
    return brentq(
        lambda shift: np.average(expit(log_odds + shift), weights=weights) - rate,
        logit(rate) - log_odds.max() - 1,
        logit(rate) - log_odds.min() + 1,
        xtol=1e-14,
        maxiter=500,
    )
