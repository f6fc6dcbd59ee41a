"""Ridge logistic regression along a path of penalties, each fit starting from the last."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from bedside.arrays import Floats, Integers
from bedside.solvers.logistic import LogisticFit, fit_logistic, losses_and_risks, with_intercept
from bedside.solvers.standardised import Standardised

# Past this many dimensions, Newton's matrices cost more than the steps that they save.
_MOST_NEWTON_TERMS = 600
# Past this many values, a fit spends its time reading them from memory.
_MANY_CELLS = 500_000


class RidgeProblem:
    """The summed log loss plus ½ penalty × ‖weights‖², multinomial beyond two classes.

    Coefficients are an array of terms by outputs, with the unpenalised intercept first.
    """

    def __init__(self, X: Standardised, y: Integers, weights: Floats | None = None) -> None:
        self.X = X
        self.y = y
        self.row_weights = np.ones(len(y)) if weights is None else weights
        self.outputs = 1 if y.max() == 1 else int(y.max()) + 1
        self.design: Floats | None = None
        self._restored: Callable[[Floats], Floats] = np.asarray
        if X.shape[1] <= min(X.shape[0], _MOST_NEWTON_TERMS):
            self.design = X.with_intercept()
        elif min(X.shape) <= _MOST_NEWTON_TERMS:
            compact, self._restored = X.compact()
            self.design = with_intercept(compact)

    def path(
        self, penalties: Iterable[float], rows: Floats, precise: bool, design: Any = None
    ) -> Iterator[Floats]:
        """The fit at each penalty, on the rows whose weight is not 0.

        `design` may be a copy of the problem's own in single precision.
        """
        terms = self.X.shape[1] + 1 if self.design is None else self.design.shape[1]
        coefficients = np.zeros((terms, self.outputs))
        log_counts = np.log(np.bincount(self.y, rows) + 0.5)
        coefficients[0] = log_counts if self.outputs > 1 else log_counts[1] - log_counts[0]
        fit = LogisticFit(coefficients[:, 0])
        target = self.y.astype(float)
        design = self.design if design is None else design
        for penalty in penalties:
            if self.design is None or self.outputs > 1:
                coefficients = self._descend(coefficients, penalty, rows, precise)
            else:
                fit = fit_logistic(
                    design,
                    target,
                    weights=rows,
                    penalty=np.r_[0, np.full(terms - 1, penalty)],
                    start=fit,
                    tolerance=1e-12 if precise else 1e-3,
                    resume=design is not self.design,
                )
                coefficients = fit.coefficients[:, None]
            yield coefficients

    def solve(self, penalties: Floats) -> Floats:
        """The fit on all rows at the last penalty."""
        return next(self.path(penalties[-1:], self.row_weights, precise=True))

    def scores(self, coefficients: Floats) -> Floats:
        if self.design is None:
            return self.X.times(coefficients[1:]) + coefficients[0]
        return self.design @ coefficients

    def held_out_scores(self, penalties: Floats, rows: Floats, test: Integers) -> Iterator[Floats]:
        """Those of `test` along the path, as precise as the choice of a penalty needs."""
        design = self._for_tuning
        fits = self.path(penalties, rows, precise=False, design=design)
        if design is None:
            return (self.scores(fit)[test] for fit in fits)
        own = design.T.take(test, axis=1).T
        return ((own @ fit.astype(own.dtype)).astype(float) for fit in fits)

    @cached_property
    def _for_tuning(self) -> Any:
        """Single precision is enough to compare penalties by. The fit that is kept never has it."""
        if self.design is None or self.outputs > 1 or self.design.size <= _MANY_CELLS:
            return self.design
        return self.design.astype(np.float32)

    def in_own_units(self, coefficients: Floats) -> tuple[Floats, Floats]:
        weights = coefficients[1:] if self.design is None else self._restored(coefficients[1:])
        return self.X.in_own_units(weights, coefficients[0])

    def _descend(self, start: Floats, penalty: float, rows: Floats, precise: bool) -> Floats:
        # Each coefficient is measured in about its own standard error, which evens the descent.
        if self.design is None:
            variances = np.full(len(start) - 1, self.X.total_variance / (len(start) - 1))
        else:
            variances = self.design[:, 1:].var(axis=0)
        curvature = (
            0.1 * rows.sum() * np.r_[1, variances] + np.r_[0, np.full(len(start) - 1, penalty)]
        )
        unit = 1 / np.sqrt(curvature)[:, None]

        def objective(flat: Floats) -> tuple[float, Floats]:
            coefficients = flat.reshape(start.shape) * unit
            losses, residuals = losses_and_residuals(self.scores(coefficients), self.y)
            residuals *= rows[:, None]
            if self.design is None:
                gradient = np.vstack([residuals.sum(axis=0), self.X.transposed_times(residuals)])
            else:
                gradient = self.design.T @ residuals
            gradient[1:] += penalty * coefficients[1:]
            loss = rows @ losses + 0.5 * penalty * np.sum(coefficients[1:] ** 2)
            return loss, (gradient * unit).ravel()

        options = {"maxiter": 2000, "gtol": 1e-7, "ftol": 1e-13 if precise else 1e-6}
        best = minimize(
            objective, (start / unit).ravel(), jac=True, method="L-BFGS-B", options=options
        )
        return best.x.reshape(start.shape) * unit


def losses_and_residuals(scores: Floats, y: Integers) -> tuple[Floats, Floats]:
    """Each row's log loss, and its risks less its outcome."""
    if scores.shape[1] == 1:
        losses, risks = losses_and_risks(scores[:, 0], y.astype(float))
        return losses, (risks - y)[:, None]
    own = (np.arange(len(y)), y)
    log_risks = log_softmax(scores, axis=1)
    residuals = np.exp(log_risks)
    residuals[own] -= 1
    return -log_risks[own], residuals
