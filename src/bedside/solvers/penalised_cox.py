"""Ridge and lasso Cox regression along a path of penalties, each fit starting from the last."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.optimize import minimize

from bedside.arrays import Floats
from bedside.solvers.cox import fit_hazards
from bedside.solvers.newton import Iterate, minimise
from bedside.solvers.partial_likelihood import PartialLikelihood
from bedside.solvers.risk_sets import CoxRiskSets
from bedside.solvers.standardised import Standardised

# Past this many dimensions, Newton's matrices cost more than the steps that they save.
_MOST_NEWTON_TERMS = 150
_TERMS_ADDED = 100


class CoxPath:
    """Coefficients belong to the standardised terms."""

    def __init__(self, X: Standardised) -> None:
        self.X = X

    def path(
        self, penalties: Iterable[float], sets: CoxRiskSets, precise: bool
    ) -> Iterator[Floats]:
        raise NotImplementedError

    def scores(self, coefficients: Floats) -> Floats:
        return self.X.times(coefficients[:, None])[:, 0]

    def gradient(self, likelihood: PartialLikelihood) -> Floats:
        residuals = likelihood.expected - likelihood.sets.observed
        return self.X.transposed_times(residuals[:, None])[:, 0]

    def in_own_units(self, coefficients: Floats) -> tuple[Floats, Floats]:
        return self.X.in_own_units(coefficients[:, None], np.zeros(1))


class RidgeCoxPath(CoxPath):
    """Minus the log partial likelihood, plus ½ penalty × ‖weights‖²."""

    def __init__(self, X: Standardised) -> None:
        super().__init__(X)
        self.design: Floats | None = None
        if X.shape[1] <= _MOST_NEWTON_TERMS or X.shape[0] < min(X.shape[1], 3_000):
            self.design, self._restored = X.compact()

    def path(
        self, penalties: Iterable[float], sets: CoxRiskSets, precise: bool
    ) -> Iterator[Floats]:
        coefficients = np.zeros((self.X if self.design is None else self.design).shape[1])
        for penalty in penalties:
            if self.design is None or len(coefficients) > _MOST_NEWTON_TERMS:
                coefficients = self._descend(coefficients, penalty, sets, precise)
            else:
                tolerance = 1e-15 if precise else 1e-2 / sets.observed.sum()
                coefficients = fit_hazards(
                    self.design, sets, penalty=penalty, start=coefficients, tolerance=tolerance
                ).coefficients
            yield coefficients

    def scores(self, coefficients: Floats) -> Floats:
        return super().scores(coefficients) if self.design is None else self.design @ coefficients

    def gradient(self, likelihood: PartialLikelihood) -> Floats:
        if self.design is None:
            return super().gradient(likelihood)
        return likelihood.gradient(self.design)

    def in_own_units(self, coefficients: Floats) -> tuple[Floats, Floats]:
        if self.design is not None:
            coefficients = self._restored(coefficients[:, None])[:, 0]
        return super().in_own_units(coefficients)

    def _descend(self, start: Floats, penalty: float, sets: CoxRiskSets, precise: bool) -> Floats:
        # Each coefficient is measured in about its own standard error, which evens the descent.
        mean_variance = self.X.total_variance / len(start)
        variances = mean_variance if self.design is None else self.design.var(axis=0)
        unit = 1 / np.sqrt(sets.observed.sum() * variances + penalty)

        def objective(scaled: Floats) -> tuple[float, Floats]:
            coefficients = scaled * unit
            likelihood = PartialLikelihood(sets, self.scores(coefficients))
            if likelihood.loss == np.inf:
                return np.inf, scaled
            loss = likelihood.loss + 0.5 * penalty * coefficients @ coefficients
            return loss, (self.gradient(likelihood) + penalty * coefficients) * unit

        options = {"maxiter": 2000, "gtol": 1e-7, "ftol": 1e-14 if precise else 1e-6}
        best = minimize(objective, start / unit, jac=True, method="L-BFGS-B", options=options)
        return best.x * unit


class LassoCoxPath(CoxPath):
    """Minus the log partial likelihood, plus penalty × Σ|weight|, on a growing set of terms."""

    def penalties(self, sets: CoxRiskSets, count: int) -> Floats:
        """From the least penalty that keeps no term, downwards."""
        pulls = self.gradient(PartialLikelihood(sets, np.zeros(self.X.shape[0])))
        least = 1e-3 if self.X.shape[0] > self.X.shape[1] else 1e-2
        return max(np.abs(pulls).max(), 1e-6) * np.geomspace(1, least, count)

    def path(
        self, penalties: Iterable[float], sets: CoxRiskSets, precise: bool
    ) -> Iterator[Floats]:
        coefficients = np.zeros(self.X.shape[1])
        for penalty in penalties:
            working = np.flatnonzero(coefficients)
            while True:
                last = _lasso(
                    self.X.columns(working), sets, penalty, coefficients[working], precise
                )
                coefficients[working] = last.parameters
                pulls = np.abs(self.gradient(last.details))
                pulls[working] = 0
                eager = np.flatnonzero(pulls > penalty * (1 + 1e-9))
                if not eager.size:
                    break
                working = np.union1d(working, eager[np.argsort(-pulls[eager])[:_TERMS_ADDED]])
            yield coefficients.copy()


def _lasso(
    design: Floats, sets: CoxRiskSets, penalty: float, start: Floats, precise: bool
) -> Iterate[PartialLikelihood]:
    from bedside.solvers.lasso import descend

    tolerance = 1e-11 if precise else 1e-3

    def at(coefficients: Floats) -> tuple[float, PartialLikelihood]:
        likelihood = PartialLikelihood(sets, design @ coefficients)
        return likelihood.loss + penalty * np.abs(coefficients).sum(), likelihood

    def propose(here: Iterate[PartialLikelihood], before: object) -> tuple[Floats, float]:
        # The sweeps expect an intercept first. One without curvature is left alone.
        curvature = np.pad(here.details.information(design), (1, 0))
        gradient, aim = np.r_[0, here.details.gradient(design)], np.r_[0, here.parameters]
        descend(curvature, gradient, aim, float(penalty), tolerance / 100)
        step = aim[1:] - here.parameters
        return step, float(step @ curvature[1:, 1:] @ step)

    return minimise(at, propose, start, tolerance=tolerance, most_steps=100).last
