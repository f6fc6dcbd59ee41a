"""The outcome as data, which validation, learners and measures pass about.

They know no more of it than `Target` offers. Each kind of outcome has a subclass.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError
from bedside.metrics.overall import surprise

# One certain and wrong risk must not decide a comparison by itself.
_LEAST_CHANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Target:
    """`y` is as the kind's learners take it. It and all predictions have rows as the first axis."""

    y: NDArray[Any]
    weights: Floats | None = None
    """Sampling weights: how many of the population each row stands for, up to a constant."""

    predicts_risks: ClassVar[bool] = True

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Integers | Flags | slice) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, y=self.y[rows], weights=weights)

    def followed_by(self, other: Self) -> Self:
        weights = None if self.weights is None else np.r_[self.weights, other.weights]
        return replace(self, y=np.concatenate([self.y, other.y]), weights=weights)

    @property
    def strata(self) -> Integers:
        """Groups of rows, numbered from 0, that every split should share out evenly."""
        raise NotImplementedError

    def canonical_order(self, values: Floats) -> Integers:
        """The order in which rows are dealt to folds. `values` are their features."""
        return np.arange(len(self))

    def losses(self, predictions: Floats) -> Floats:
        """Each row's proper score, before its weight. Lower is better."""
        raise NotImplementedError

    def criterion(self, predictions: Floats) -> float:
        """What the choice among models makes least. It adds up over folds."""
        losses = self.losses(predictions)
        return float(losses.sum() if self.weights is None else self.weights @ losses)

    def null_predictions(self, rows: int) -> Floats:
        """Those of the model that knows nothing but these outcomes."""
        raise NotImplementedError

    def one_number(self, refits: Floats) -> Floats:
        """Predictions by repeat, refit and row, each reduced to the number that a patient hears."""
        return refits

    @property
    def imputation_terms(self) -> Floats:
        """The outcome as predictors of the training rows' gaps."""
        return self.y.astype(float).reshape(len(self), -1)

    @property
    def informative_rows(self) -> int:
        """Those that a regression's degrees of freedom are counted from."""
        return len(self)

    def check_learnable(self) -> None:
        """Refuse a training set from which no model can be learnt."""

    @property
    def learner_settings(self) -> Mapping[str, Any]:
        """What a learner must be told of the outcome, beside `y`."""
        return {}


@dataclass(frozen=True, eq=False)
class Classes(Target):
    """`y` numbers `count` classes from 0. Predictions have a column for each."""

    count: int = 2

    @property
    def strata(self) -> Integers:
        return self.y

    @property
    def shares(self) -> Floats:
        totals = np.bincount(self.y, self.weights, minlength=self.count)
        return totals / totals.sum()

    @property
    def imputation_terms(self) -> Floats:
        return np.equal.outer(self.y, np.arange(1, self.count)).astype(float)

    def chances(self, predictions: Floats) -> Floats:
        """The probability that was given to what happened."""
        return predictions[np.arange(len(self)), self.y]

    def losses(self, predictions: Floats) -> Floats:
        return surprise(np.maximum(self.chances(predictions), _LEAST_CHANCE))

    def null_predictions(self, rows: int) -> Floats:
        return np.tile(self.shares, (rows, 1))

    def one_number(self, refits: Floats) -> Floats:
        """The risk of each patient's likeliest class."""
        likeliest = refits.mean(axis=(0, 1)).argmax(axis=-1)
        return refits[..., np.arange(likeliest.size), likeliest]

    def check_learnable(self) -> None:
        if not self.shares.all():
            raise InputError(
                "A training set lacks one of the outcome's classes. Each class needs at least "
                "two rows (or patients, or sites): merge the rare ones, or leave them out."
            )


@dataclass(frozen=True, eq=False)
class Events(Classes):
    """`y` is 1 for the event and otherwise 0. A prediction is the event's risk."""

    @classmethod
    def where(cls, happened: Flags, weights: Floats | None = None) -> Self:
        return cls(happened.astype(np.int64), weights)

    def chances(self, predictions: Floats) -> Floats:
        return np.where(self.y == 1, predictions, 1 - predictions)

    def null_predictions(self, rows: int) -> Floats:
        return np.full(rows, self.shares[1])

    def one_number(self, refits: Floats) -> Floats:
        return refits
