"""Lasso logistic regression: proximal Newton steps on a growing set of terms."""

# Or the inner functions' annotations would be worked out again in every small fit.
from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.jit import summing_kernel
from bedside.solvers.logistic import information, losses_and_risks, with_intercept
from bedside.solvers.newton import Iterate, minimise
from bedside.solvers.standardised import Standardised

_MOST_STEPS = 100
_MOST_SWEEPS = 2_000
_TERMS_ADDED = 100


class LassoProblem:
    """The summed log loss plus penalty × Σ|weight|, with the same interface as `RidgeProblem`."""

    def __init__(self, X: Standardised, y: Integers, weights: Floats | None = None) -> None:
        self.X = X
        self.target = y.astype(float)
        self.row_weights = np.ones(len(y)) if weights is None else weights

    def penalties(self, count: int) -> Floats:
        """From the least penalty that keeps no term, downwards."""
        residuals = self.target - np.average(self.target, weights=self.row_weights)
        pulls = self.X.transposed_times((self.row_weights * residuals)[:, None])
        largest = max(np.abs(pulls).max(), 1e-6)
        return largest * np.geomspace(1, 1e-3 if self.X.shape[0] > self.X.shape[1] else 1e-2, count)

    def path(self, penalties: Iterable[float], rows: Floats, precise: bool) -> Iterator[Floats]:
        coefficients = np.zeros(self.X.shape[1] + 1)
        for penalty in penalties:
            working = np.flatnonzero(coefficients[1:])
            while True:
                places = np.r_[0, working + 1]
                design = with_intercept(self.X.columns(working))
                coefficients[places], risks = _fit(
                    design, self.target, rows, penalty, coefficients[places], precise
                )
                residuals = rows * (risks - self.target)
                pulls = np.abs(self.X.transposed_times(residuals[:, None])[:, 0])
                pulls[working] = 0
                eager = np.flatnonzero(pulls > penalty * (1 + 1e-9))
                if not eager.size:
                    break
                working = np.union1d(working, eager[np.argsort(-pulls[eager])[:_TERMS_ADDED]])
            yield coefficients[:, None].copy()

    def solve(self, penalties: Floats) -> Floats:
        """The fit on all rows at the last penalty, reached by way of the others."""
        *_, last = self.path(penalties, self.row_weights, precise=True)
        return last

    def scores(self, coefficients: Floats) -> Floats:
        kept = np.flatnonzero(coefficients[1:, 0])
        return self.X.columns(kept) @ coefficients[1 + kept] + coefficients[0]

    def in_own_units(self, coefficients: Floats) -> tuple[Floats, Floats]:
        return self.X.in_own_units(coefficients[1:], coefficients[0])


def _fit(
    design: Floats, target: Floats, rows: Floats, penalty: float, start: Floats, precise: bool
) -> tuple[Floats, Floats]:
    def at(coefficients: Floats) -> tuple[float, Floats]:
        losses, risks = losses_and_risks(design @ coefficients, target)
        return rows @ losses + penalty * np.abs(coefficients[1:]).sum(), risks

    def propose(here: Iterate[Floats], before: Iterate[Floats] | None) -> tuple[Floats, float]:
        # The last step's gain stands for this one's, which only the costly sweeps could tell.
        gain = before.loss - here.loss if before else np.inf
        aim, risks = here.parameters.copy(), here.details
        if gain >= tolerance:
            curvature = information(design, rows * np.maximum(risks * (1 - risks), 1e-6))
            gradient = (rows * (risks - target)) @ design
            descend(curvature, gradient, aim, float(penalty), tolerance / 100)
        return aim - here.parameters, gain

    tolerance = 1e-11 if precise else 1e-3
    last = minimise(at, propose, start, tolerance=tolerance, most_steps=_MOST_STEPS).last
    return last.parameters, last.details


@summing_kernel
def descend(
    curvature: Floats, gradient: Floats, coefficients: Floats, penalty: float, tolerance: float
) -> None:
    """Minimise the penalised quadratic one coefficient at a time, in place."""
    for _ in range(_MOST_SWEEPS):
        largest_gain = 0.0
        for j in range(len(coefficients)):
            if curvature[j, j] <= 0:
                continue
            pull = coefficients[j] * curvature[j, j] - gradient[j]
            size = max(abs(pull) - (penalty if j else 0.0), 0.0)
            value = (size if pull > 0 else -size) / curvature[j, j]
            change = value - coefficients[j]
            if change != 0:
                coefficients[j] = value
                for k in range(len(gradient)):
                    gradient[k] += change * curvature[j, k]
                largest_gain = max(largest_gain, change * change * curvature[j, j])
        if largest_gain < tolerance:
            return
