"""Logistic regression by Newton's method with step-halving."""

# Or the inner functions' annotations would be worked out again in every small fit.
from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.solvers.newton import Iterate, bfgs_update, minimise, newton_step

# Above this many multiplications the information matrix is updated, not computed afresh.
_COSTLY_INFORMATION = 2e6

_ROWS_TOGETHER = 16_384


class Visit(NamedTuple):
    """The loss and its gradient, both without the penalty."""

    coefficients: Floats
    loss: float
    gradient: Floats
    risks: Floats


_Iterate = Iterate[Visit]


@dataclass(frozen=True)
class LogisticFit:
    """`information` is only near the true one: enough to start another fit from."""

    coefficients: Floats
    information: Floats | None = None
    separated: bool = False
    last: Visit | None = None
    """Where the rows were last visited, one small step short of `coefficients`."""


def fit_logistic(
    design: Any,
    target: Floats,
    *,
    weights: Floats | float = 1.0,
    penalty: Floats | float = 0.0,
    offset: Floats | float = 0.0,
    start: LogisticFit | None = None,
    tolerance: float = 1e-8,
    resume: bool = False,
) -> LogisticFit:
    """Minimise the weighted log loss plus ½ Σ penalty × coefficient².

    `design` includes any intercept column, and `target` may lie between 0 and 1. The fit stops
    when a step would gain less than about `tolerance` nats. A design in single precision is read
    twice as fast, and serves for a loose tolerance. `resume` says that `start.last` holds for these
    rows and weights, which saves a visit to them.
    """
    terms = design.shape[1]
    ridge = np.diag(np.broadcast_to(penalty + 1e-13, terms))
    precision = design.dtype
    single = precision == np.float32
    nudge = 1 + (1e-6 if single else 1e-14) * np.eye(terms)
    if single:
        target, weights = target.astype(precision), np.asarray(weights, precision)
    costly = design.size * terms > _COSTLY_INFORMATION
    design = design if costly else np.asarray(design)
    curvature = start.information if start and costly else None
    known = start.last if start and resume else None
    gains = [np.inf]

    def visit(coefficients: Floats) -> Visit:
        log_odds = design @ coefficients.astype(precision, copy=False) + offset
        losses, risks = losses_and_risks(log_odds, target)
        gradient = ((weights * (risks - target)) @ design).astype(float, copy=False)
        return Visit(coefficients, (weights * losses).sum(dtype=float), gradient, risks)

    def at(coefficients: Floats) -> tuple[float, Visit]:
        point = known if known and coefficients is known.coefficients else visit(coefficients)
        return point.loss + 0.5 * (penalty * coefficients**2).sum(), point

    def propose(here: _Iterate, before: _Iterate | None) -> tuple[Floats, float]:
        nonlocal curvature
        *_, gradient, risks = here.details
        if before and curvature is not None and costly and gains[-1] < gains[-2] / 10:
            moved = here.parameters - before.parameters
            curvature = bfgs_update(curvature, moved, gradient - before.details.gradient)
        elif before:
            curvature = None
        if curvature is None:
            curvature = information(design, weights * risks * (1 - risks))
        step, gain = newton_step(gradient + penalty * here.parameters, curvature * nudge + ridge)
        gains.append(gain)
        return step, gain

    first = np.zeros(terms) if start is None else (known or start).coefficients
    descent = minimise(at, propose, first, tolerance=tolerance, slack=1e-7 if single else 1e-13)
    coefficients, step = descent.last.parameters, descent.step
    # At a true optimum the last step moves nothing. Under separation it gains nothing, yet still
    # moves some log-odds by about 1.
    separated = not np.any(penalty) and bool(np.any((np.abs(design @ step) > 0.05) & (weights > 0)))
    return LogisticFit(coefficients + step, curvature, separated, descent.last.details)


def losses_and_risks(log_odds: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Each row's log loss and risk, from one exponential that cannot overflow."""
    size = np.abs(log_odds)
    small = np.exp(-size)
    total = 1 + small
    # log1p takes up to six times as long, for digits that are lost in the sum over rows.
    losses = np.log(total) + (0.5 * (log_odds + size) - target * log_odds)
    return losses, np.maximum(small, log_odds > 0) / total


def information(design: Any, variances: Floats) -> Floats:
    design = np.asarray(design)
    roots = np.sqrt(variances)[:, None].astype(np.result_type(design, np.float32), copy=False)
    total = np.zeros((design.shape[1],) * 2)
    # In blocks, which need no copy of the design and keep sums in single precision short.
    for start in range(0, len(design), _ROWS_TOGETHER):
        rows = slice(start, start + _ROWS_TOGETHER)
        scaled = design[rows] * roots[rows]
        total += scaled.T @ scaled
    return total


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
