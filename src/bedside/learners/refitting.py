"""Fitting a procedure again to bootstrap samples of its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.features import Features
from bedside.learners.findings import Fitted
from bedside.learners.logistic import MOST_TERMS
from bedside.learners.reweighting import Reweighting
from bedside.preparation.encode import MANY_LEVELS, learn_encoding
from bedside.targets import Target


class Refitter(Protocol):
    def risks(self, rows: Integers, seed: int) -> Floats:
        """The risks of all the rows, from a fit to `rows`, in which some are repeated."""


@dataclass(frozen=True)
class WholeRefit:
    fit: Callable[[Features, Target, Integers, int], Fitted]
    features: Features
    target: Target
    groups: Integers | None

    def risks(self, rows: Integers, seed: int) -> Floats:
        # Copies of a row stay together, or the inner folds would reward remembering them.
        groups = rows if self.groups is None else self.groups[rows]
        fitted = self.fit(self.features.take(rows), self.target.take(rows), groups, seed)
        return fitted.model.risks(self.features)


@dataclass(frozen=True)
class WeightedLogistic:
    """The same risks for plain logistic regression without gaps, many times sooner.

    Nothing then depends on the sample but the fit itself, which needs only a weight for each row
    and a few steps from the original coefficients.
    """

    whole: WholeRefit
    quick: Reweighting

    @classmethod
    def instead_of(cls, whole: WholeRefit) -> "WeightedLogistic | None":
        features = whole.features
        many_levels = any(len(levels) > MANY_LEVELS for levels in features.levels.values())
        if features.texts or many_levels or np.isnan(features.values).any():
            return None
        if whole.target.y.max() > 1 or whole.target.weights is not None:
            return None
        X = learn_encoding(features, reference=True).matrix(features)
        if X.shape[1] > min(len(X) // 2, MOST_TERMS):
            return None
        quick = Reweighting.of(X, whole.target.y, features)
        return None if quick is None else cls(whole, quick)

    def risks(self, rows: Integers, seed: int) -> Floats:
        weights = np.bincount(rows, minlength=len(self.whole.target)).astype(float)
        if (coefficients := self.quick.coefficients(weights)) is None:
            return self.whole.risks(rows, seed)
        return 1 / (1 + np.exp(-np.maximum(self.quick.design.matrix @ coefficients, -700)))
