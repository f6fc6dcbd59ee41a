"""Firth's penalised logistic regression, whose estimates stay finite under separation."""

# Or the inner functions' annotations would be worked out again in every small fit.
from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, chdtri

from bedside.arrays import Floats
from bedside.solvers.logistic import information, losses_and_risks
from bedside.solvers.newton import Iterate, minimise

_MOST_STEPS = 300
_FIRST_REACH = 5.0

# With the risks and Fisher's information.
_Iterate = Iterate[tuple[Floats, Floats]]


@dataclass(frozen=True)
class FirthFit:
    """`information` weighs each row by p(1 - p)(1 + leverage), as R's logistf does."""

    coefficients: Floats
    log_likelihood: float
    information: Floats
    residuals: Floats
    steps: int
    converged: bool


def fit_firth(
    design: Floats,
    target: Floats,
    *,
    weights: Floats | float = 1.0,
    start: Floats | None = None,
    held: int | None = None,
    tolerance: float = 1e-14,
) -> FirthFit:
    """Maximise the log likelihood plus ½ log det(information). `design` must have full rank.

    The coefficient numbered `held` stays at its value in `start`.
    """
    free = np.arange(design.shape[1]) != held
    reach, augmented, residuals = _FIRST_REACH, np.empty(0), np.empty(0)

    def at(coefficients: Floats) -> tuple[float, tuple[Floats, Floats]]:
        losses, risks = losses_and_risks(design @ coefficients, target)
        fisher = information(design, weights * risks * (1 - risks))
        sign, log_determinant = np.linalg.slogdet(fisher)
        loss = np.sum(weights * losses) - 0.5 * log_determinant if sign > 0 else np.inf
        return loss, (risks, fisher)

    def propose(here: _Iterate, _: _Iterate | None) -> tuple[Floats, float]:
        nonlocal reach, augmented, residuals
        risks, fisher = here.details
        variances = risks * (1 - risks)
        inverse = np.linalg.pinv(fisher, hermitian=True)
        leverages = weights * variances * np.einsum("ij,ij->i", design @ inverse, design)
        residuals = weights * (target - risks) + leverages * (0.5 - risks)
        score = residuals @ design
        augmented = information(design, (weights + np.maximum(leverages, 0)) * variances)
        step = np.zeros_like(score)
        step[free] = np.linalg.lstsq(augmented[np.ix_(free, free)], score[free])[0]
        length = np.abs(design @ step).max()
        reach = max(reach / 2**here.halvings, _FIRST_REACH)
        shortened = step / max(1, length / reach)
        # Near-perfect prediction needs log-odds in the thousands, which short steps never reach.
        reach *= 2 if length > reach else 1
        return shortened, float(score @ step)

    first = np.zeros(design.shape[1]) if start is None else start
    descent = minimise(at, propose, first, tolerance=tolerance, most_steps=_MOST_STEPS)
    last, settled = descent.last, descent.gain < max(tolerance, 1e-4)
    return FirthFit(last.parameters, -last.loss, augmented, residuals, descent.steps, settled)


def profile(design: Floats, target: Floats, fit: FirthFit, term: int) -> tuple[float, float, float]:
    """One coefficient's 95% interval and p-value, from the penalised profile likelihood."""
    covariance = np.linalg.inv(fit.information)[term]
    estimate, error = fit.coefficients[term], np.sqrt(covariance[term])
    visited = {estimate: (fit.coefficients, 0.0)}

    def deviance(value: float) -> float:
        if value not in visited:
            nearest = min(visited, key=lambda other: abs(other - value))
            start = visited[nearest][0] + covariance / covariance[term] * (value - nearest)
            held = fit_firth(design, target, start=start, held=term, tolerance=1e-9)
            visited[value] = held.coefficients, 2 * (fit.log_likelihood - held.log_likelihood)
        return max(visited[value][1], 0.0)

    def excess(value: float) -> float:
        # On the scale of z the profile is nearly straight, so few steps find its root.
        return np.sqrt(min(deviance(value), 1e6)) - np.sqrt(chdtri(1, 0.05))

    def bound(direction: int) -> float:
        inner = estimate
        for distance in 2 * error * 1.5 ** np.arange(20):
            outer = estimate + direction * distance
            if excess(outer) > 0:
                return brentq(excess, inner, outer, xtol=1e-6 * error)
            inner = outer
        return direction * np.inf

    return bound(-1), bound(1), chdtrc(1, deviance(0.0))
