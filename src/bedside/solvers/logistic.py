"""Logistic regression by Newton's method with step-halving."""

# Or the inner functions' annotations would be worked out again in every small fit.
from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.solvers.newton import Iterate, bfgs_update, minimise, newton_step

# Above this many multiplications the information matrix is updated, not computed afresh.
_COSTLY_INFORMATION = 2e6

# With the gradient of the unpenalised loss, and the risks.
_Iterate = Iterate[tuple[Floats, Floats]]


@dataclass(frozen=True)
class LogisticFit:
    """`information` is only near the true one: enough to start another fit from."""

    coefficients: Floats
    information: Floats | None = None
    separated: bool = False


def fit_logistic(
    design: Floats,
    target: Floats,
    *,
    weights: Floats | float = 1.0,
    penalty: Floats | float = 0.0,
    offset: Floats | float = 0.0,
    start: LogisticFit | None = None,
    tolerance: float = 1e-8,
) -> LogisticFit:
    """Minimise the weighted log loss plus ½ Σ penalty × coefficient².

    `design` includes any intercept column, and `target` may lie between 0 and 1. The fit stops
    when a step would gain less than about `tolerance` nats.
    """
    terms = design.shape[1]
    ridge = np.diag(np.broadcast_to(penalty + 1e-13, terms))
    nudge = 1 + 1e-14 * np.eye(terms)
    costly = design.size * terms > _COSTLY_INFORMATION
    curvature = start.information if start and costly else None
    gains = [np.inf]

    def at(coefficients: Floats) -> tuple[float, tuple[Floats, Floats]]:
        losses, risks = losses_and_risks(design @ coefficients + offset, target)
        loss = np.sum(weights * losses) + 0.5 * np.sum(penalty * coefficients**2)
        return loss, ((weights * (risks - target)) @ design, risks)

    def propose(here: _Iterate, before: _Iterate | None) -> tuple[Floats, float]:
        nonlocal curvature
        gradient, risks = here.details
        if before and curvature is not None and costly and gains[-1] < gains[-2] / 10:
            moved = here.parameters - before.parameters
            curvature = bfgs_update(curvature, moved, gradient - before.details[0])
        elif before:
            curvature = None
        if curvature is None:
            curvature = information(design, weights * risks * (1 - risks))
        step, gain = newton_step(gradient + penalty * here.parameters, curvature * nudge + ridge)
        gains.append(gain)
        return step, gain

    first = np.zeros(terms) if start is None else start.coefficients
    descent = minimise(at, propose, first, tolerance=tolerance)
    coefficients, step = descent.last.parameters, descent.step
    # At a true optimum the last step moves nothing. Under separation it gains nothing, yet still
    # moves some log-odds by about 1.
    separated = not np.any(penalty) and bool(np.any((np.abs(design @ step) > 0.05) & (weights > 0)))
    return LogisticFit(coefficients + step, curvature, separated)


def losses_and_risks(log_odds: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Each row's log loss and risk, from one exponential that cannot overflow."""
    size = np.abs(log_odds)
    small = np.exp(-size)
    losses = np.log1p(small) + (0.5 * (log_odds + size) - target * log_odds)
    return losses, np.maximum(small, log_odds > 0) / (1 + small)


def information(design: Floats, variances: Floats) -> Floats:
    scaled = design * np.sqrt(variances)[:, None]
    return scaled.T @ scaled


def with_intercept(X: Floats) -> Floats:
    """Stored by columns, in which order both of a fit's products run fastest."""
    design = np.ones((X.shape[0], X.shape[1] + 1), order="F")
    design[:, 1:] = X
    return design


def independent_columns(design: Floats) -> Integers:
    """The columns that are no linear combination of those before them."""
    residual = design.T @ design
    lengths = residual.diagonal().copy()
    kept = []
    for column, length in enumerate(lengths):
        if residual[column, column] > 1e-10 * length:
            kept.append(column)
            rest = residual[column + 1 :, column]
            residual[column + 1 :, column + 1 :] -= np.outer(rest, rest / residual[column, column])
    return np.array(kept, dtype=np.int64)
