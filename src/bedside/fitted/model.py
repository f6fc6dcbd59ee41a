"""A fitted model: from a table's columns to risks, intervals and explanations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.fitted.encoding import Encoding
from bedside.fitted.features import Columns, Features
from bedside.fitted.formula import (
    Chain,
    Formula,
    chain,
    log_odds,
    logistic_equation,
)
from bedside.fitted.hazards import ProportionalHazards
from bedside.fitted.windows import Windows

MOST_EXPLAINED_COLUMNS = 2_000
# Rows go through a formula in blocks of about this many cells, which bounds its working memory.
_BLOCK_CELLS = 2**22
# A formula may make a thousand terms of a few.
_BLOCK_ROWS = 2**13


@dataclass(frozen=True, eq=False)
class Model:
    """`covariance` belongs to the intercept and weights of the formula's first, linear step.

    Where it came from a bootstrap that repeated the imputation, it goes on to cover what a gap
    in each term adds to the log-odds.
    """

    encoding: Encoding
    formula: Formula
    covariance: Floats | None = None

    @property
    def columns(self) -> Columns:
        return self.encoding.columns

    @property
    def keeps(self) -> str | None:
        """What the model holds of individual training rows, if anything."""
        words = "The model keeps the words that occur in two or more training texts."
        sentences = [self.formula.keeps, words if self.columns.texts else None]
        return " ".join(filter(None, sentences)) or None

    def risks(self, features: Features) -> Floats:
        """The risk of the event or, with more than two classes, a column for each."""
        size = min(max(64, _BLOCK_CELLS // max(self.encoding.owners.size, 1)), _BLOCK_ROWS)
        blocks = [slice(start, start + size) for start in range(0, max(len(features), 1), size)]
        risks = np.vstack([self.formula(self.encoding.matrix(features.take(b))) for b in blocks])
        return risks[:, 0] if risks.shape[1] == 1 else risks

    def averaged(self, answer: Callable[[Features], Floats], features: Features) -> Floats:
        """The answer for each row or, where the model draws values for its gaps, the mean one."""
        return answer(features)

    def intervals(self, features: Features) -> tuple[Floats, Floats] | None:
        """Each row's 95% confidence interval, where the model has one."""
        first, *rest = chain(self.formula).steps or [self.formula]
        if isinstance(first, Windows) or (
            isinstance(first, ProportionalHazards) and first.covariance is not None
        ):
            bounds = first.bounds(self.encoding.matrix(features))
        elif self.covariance is not None:
            with_gaps = self.encoding.with_gaps(features)
            terms = self.encoding.filled(with_gaps)
            design = np.hstack([np.ones((len(terms), 1)), terms, np.isnan(with_gaps)])
            design = design[:, : len(self.covariance)]
            variance = np.sum(design @ self.covariance * design, axis=1, keepdims=True)
            half_width = ndtri(0.975) * np.sqrt(np.maximum(variance, 0))
            bounds = first(terms) - half_width, first(terms) + half_width
        else:
            return None
        # What follows never decreases, so it carries bounds to bounds.
        low, high = (Chain(tuple(rest))(bound)[:, 0] for bound in bounds)
        return low, high

    def neighbours(self, features: Features) -> Integers | None:
        """For adaptive calibration, the training cases on which each risk rests."""
        first, *_ = chain(self.formula).steps or [self.formula]
        if not isinstance(first, Windows):
            return None
        return first.neighbours(self.encoding.matrix(features))

    @property
    def can_explain(self) -> bool:
        few = len(self.columns.all_names) <= MOST_EXPLAINED_COLUMNS
        return few or logistic_equation(self.formula) is not None

    def contributions(
        self, features: Features, score: Callable[[Floats], Floats | None] = lambda _: None
    ) -> Floats:
        """Each row's log-odds, less what they would be with one column at its typical value.

        There is a column for each of `columns.all_names`. With more than two classes the log-odds
        are those of the row's likeliest class. What `score` makes of predictions takes their place.
        """
        if not self.can_explain:
            raise InputError(
                f"Only a logistic equation can be explained with more than "
                f"{MOST_EXPLAINED_COLUMNS:,} columns. Leave out --explain, or fit with --select."
            )
        X = self.encoding.matrix(features)
        owners, count = self.encoding.owners, len(self.columns.all_names)
        typical = self.encoding.typical_terms
        linear = logistic_equation(self.formula) if self.encoding.is_additive else None
        if linear and not np.isnan(typical).any():
            places = (np.arange(owners.size), owners)
            weights = sparse.csr_array((linear.weights[:, 0], places), (owners.size, count))
            sums = X @ weights
            return (sums.toarray() if sparse.issparse(sums) else sums) - typical @ weights
        risks = self.formula(X)
        others = map(self.formula, self.encoding.each_typical(features))
        if (own := score(risks)) is not None:
            return (own - np.array([score(each) for each in others])).T
        likeliest = (np.arange(len(risks)), risks.argmax(axis=1))
        without = [each[likeliest] for each in others]
        return (log_odds(risks[likeliest]) - log_odds(np.array(without))).T
