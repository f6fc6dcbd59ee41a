"""Adaptive calibration of logistic regression (AC-LR)."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.fitted.formula import LOGISTIC, Formula, Linear, Matrix, log_odds, logistic_equation
from bedside.fitted.windows import Windows, corrected, mixed
from bedside.learners.base import Learner
from bedside.learners.logistic import MOST_TERMS, Logistic
from bedside.learners.penalised import RIDGE
from bedside.solvers.logistic import fit_logistic, information, losses_and_risks, with_intercept
from bedside.solvers.standardised import Standardised

_LEAST_GAIN = 2.0


class AdaptiveCalibration(Learner):
    """Corrects a logistic risk by the outcomes of training cases within its confidence interval.

    The `literal` form of Jiang et al. (2012) answers with their event rate. The guarded default
    starts from ridge, widens thin windows, and applies only as much of the correction as helped
    the training cases, each left out of its own window.
    """

    _takes_classes = False

    def __init__(self, literal: bool = False) -> None:
        self.literal = literal

    def check_size(self, rows: int, terms: int) -> None:
        if terms > MOST_TERMS:
            raise InputError(
                f"AC-LR takes at most {MOST_TERMS:,} terms, not {terms:,}. "
                "Pass --select to keep fewer columns, or choose --model ridge."
            )

    def _learn(
        self, X: Matrix, y: Integers, groups: Integers | None, weights: Floats | None
    ) -> Formula:
        linear, covariance = self._plain(X, y) if self.literal else _ridge(X, y)
        self.parameters_ = int(np.count_nonzero(linear.weights))
        risks = LOGISTIC(linear(X))[:, 0]
        order = np.lexsort((y, risks))
        windows = Windows(linear, covariance, risks[order], y[order].astype(float), 0, None)
        if self.literal:
            return windows
        windows = replace(windows, fewest=int(np.ceil(len(y) ** (2 / 3) / 2)))
        share = _helpful_share(windows, X, y, groups)
        self.tuning_["share of the local correction"] = share
        return replace(windows, share=share)

    def _plain(self, X: Floats, y: Integers) -> tuple[Linear, Floats]:
        model = Logistic().fit(X, y)
        linear = logistic_equation(model.formula_)
        if linear is None or model.covariance_ is None:
            self.notes_.append("With as many terms as rows, AC-LR starts from a ridge fit.")
            self.method_used_ = f"{RIDGE} with adaptive calibration"
            return _ridge(X, y)
        self.notes_ += model.notes_
        if model.method_used_:
            self.method_used_ = f"{model.method_used_}, followed by adaptive calibration"
        return linear, model.covariance_


def _ridge(X: Floats, y: Integers) -> tuple[Linear, Floats]:
    scaled = Standardised(X)
    design, target = with_intercept(scaled.columns()), y.astype(float)
    penalty = np.r_[0.0, np.ones(X.shape[1])]
    coefficients = fit_logistic(design, target, penalty=penalty).coefficients
    risks = losses_and_risks(design @ coefficients, target)[1]
    covariance = np.linalg.inv(information(design, risks * (1 - risks)) + np.diag(penalty))
    back = scaled.to_own_units()
    own = back @ coefficients
    return Linear(own[1:, None], own[:1]), back @ covariance @ back.T


def _helpful_share(windows: Windows, X: Floats, y: Integers, groups: Integers | None) -> float:
    risk, first, stop = windows.spans(X)
    tallies = np.array(windows.tallies(X)[1:], dtype=float)
    # A case leaves its own window, and takes with it those rows of its patient that lie inside.
    units = np.arange(len(y)) if groups is None else groups
    keys = units * len(y) + np.searchsorted(windows.risks, risk)
    order = np.argsort(keys)
    sums = np.pad(np.cumsum([np.ones(len(y)), y[order], risk[order]], axis=1), ((0, 0), (1, 0)))
    start, end = (np.searchsorted(keys[order], units * len(y) + edge) for edge in (first, stop))
    count, observed, expected = np.maximum(tallies - (sums[:, end] - sums[:, start]), 0)
    local = corrected(risk, count, observed, expected)

    def loss(share: float) -> float:
        return losses_and_risks(log_odds(mixed(risk, local, share)), y.astype(float))[0].sum()

    best = minimize_scalar(loss, bounds=(0, 1), method="bounded")
    return float(best.x) if loss(0) - best.fun > _LEAST_GAIN else 0.0
