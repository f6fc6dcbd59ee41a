"""Plain logistic regression on a bootstrap sample, as a few steps from the fit to all the rows."""

from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.features import Features
from bedside.learners.logistic import DesignMatrix
from bedside.learners.refilling import Shifted
from bedside.solvers.logistic import LogisticFit, Visit, fit_logistic, information, losses_and_risks
from bedside.solvers.weights import as_evidence

_RARE_ROWS_WATCHED = 64


@dataclass(frozen=True)
class Reweighting:
    design: DesignMatrix
    target: Floats
    start: LogisticFit
    rare_rows: tuple[Integers, ...]
    sampling_weights: Floats | float
    losses: Floats
    risks: Floats
    """Of each row at `start`, which are the same for every sample."""

    @classmethod
    def of(
        cls, X: Floats, y: Integers, features: Features, weights: Floats | None = None
    ) -> "Reweighting | None":
        """None under separation. `X` holds the terms of `features`."""
        design, target = DesignMatrix.of(X), y.astype(float)
        sampling = 1.0 if weights is None else as_evidence(weights, y)
        fit = fit_logistic(design.matrix, target, weights=sampling)
        if fit.separated:
            return None
        losses, risks = losses_and_risks(design.matrix @ fit.coefficients, target)
        curvature = information(design.matrix, sampling * risks * (1 - risks))
        start = LogisticFit(fit.coefficients, curvature)
        codes = [features.values[:, features.names.index(name)] for name in features.levels]
        sets = [column == code for column in codes for code in np.unique(column)]
        sets += [column != np.median(column) for column in X.T]
        rare = (np.flatnonzero(rows) for rows in sets if 0 < rows.mean() < 0.5)
        watched = tuple(rows[:_RARE_ROWS_WATCHED] for rows in rare)
        return cls(design, target, start, watched, sampling, losses, risks)

    def coefficients(self, counts: Floats, matrix: Shifted | None = None) -> Floats | None:
        """None for a sample that lacks a level or that separates: it has another model.

        `counts` says how often each row was drawn.
        """
        weights = counts * self.sampling_weights
        if not all(weights[rare].any() for rare in self.rare_rows):
            return None
        design, start = matrix or self.design.matrix, self.start
        if matrix is None:
            gradient = (weights * (self.risks - self.target)) @ design
            known = Visit(start.coefficients, float(weights @ self.losses), gradient, self.risks)
            start = replace(start, last=known)
        fit = fit_logistic(
            design, self.target, weights=weights, start=start, tolerance=1e-4, resume=True
        )
        return None if fit.separated else fit.coefficients
