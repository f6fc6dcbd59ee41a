"""What the calibrators share: checking the input, and pooling equal scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from bedside.arrays import Floats
from bedside.fitted.formula import Formula, Link, chain, line


@dataclass(frozen=True)
class ScoreTally:
    """The distinct scores in rising order, with the weight of the rows and events at each."""

    scores: Floats
    counts: Floats
    events: Floats

    @classmethod
    def of(cls, scores: Floats, counts: Floats, events: Floats) -> "ScoreTally":
        distinct, place = np.unique(scores, return_inverse=True)
        return cls(distinct, *(np.bincount(place, x).astype(float) for x in (counts, events)))

    def through(self, formula: Formula) -> "ScoreTally":
        return ScoreTally.of(formula(self.scores[:, None])[:, 0], self.counts, self.events)

    @property
    def rate(self) -> float:
        return float(self.events.sum() / self.counts.sum())

    def standardiser(self) -> Formula:
        mean = np.average(self.scores, weights=self.counts)
        spread = np.sqrt(np.average((self.scores - mean) ** 2, weights=self.counts))
        return line(-mean / spread, 1 / spread) if self.scores.size > 1 and spread else line(0, 0)


class Calibrator(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turns each column of scores into the risk of the greater of two labels.

    `scores` says what they are: "risk", "margin" (any number, higher for the event), or "auto",
    which takes them for risks if all lie within [0, 1].
    """

    def __init__(self, scores: str = "auto") -> None:
        self.scores = scores

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        if self.scores not in ("auto", "risk", "margin"):
            raise ValueError(f'scores must be "auto", "risk" or "margin", not {self.scores!r}.')
        columns, labels = validate_data(self, _as_columns(X), y, dtype=np.float64)
        weights = _checked_weights(sample_weight, len(labels))
        columns, labels, weights = columns[weights > 0], labels[weights > 0], weights[weights > 0]
        classes, events = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
            raise ValueError(f"Calibration needs events and non-events, but y has {found}.")
        are_risks = np.all((columns >= 0) & (columns <= 1), axis=0)
        if self.scores == "risk" and not are_risks.all():
            raise ValueError('Risks must lie within [0, 1]. Pass scores="margin" for other scores.')
        self.formulas_ = [
            self._learn(
                ScoreTally.of(column, weights, weights * events), self.scores != "margin" and ok
            )
            for column, ok in zip(columns.T, are_risks, strict=True)
        ]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The calibrated risks, in the shape of the scores."""
        check_is_fitted(self)
        scores = _as_columns(X)
        columns = validate_data(self, scores, dtype=np.float64, reset=False)
        risks = np.hstack([curve(columns[:, [j]]) for j, curve in enumerate(self.formulas_)])
        return risks if scores is X else risks[:, 0]

    def predict(self, X: ArrayLike) -> Floats:
        """As `transform`, with a single column given as a vector."""
        risks = np.asarray(self.transform(X))
        return risks.ravel() if self.n_features_in_ == 1 else risks

    def _learn(self, tally: ScoreTally, are_risks: bool) -> Formula:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        # Input is validated, but scikit-learn's checks of that demand that a vector be refused.
        tags.no_validation = True
        return tags


def on_log_odds(are_risks: bool) -> Formula:
    return Link("logit") if are_risks else chain()


def _as_columns(X: ArrayLike) -> ArrayLike:
    if sparse.issparse(X):
        return X
    dimensions = X.ndim if hasattr(X, "ndim") else np.asarray(X).ndim
    return np.asarray(X).reshape(-1, 1) if dimensions == 1 else X


def _checked_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, not ({rows},).")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one weight that is not zero.")
    return weights
