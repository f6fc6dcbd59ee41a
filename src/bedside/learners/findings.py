"""What a fit has to tell, beside the model itself."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bedside.arrays import Floats
from bedside.fitted.model import Model
from bedside.learners.rubin import RubinsRules
from bedside.preparation.chained_equations import Completions

if TYPE_CHECKING:
    from bedside.learners.equation import Equation


@dataclass(frozen=True, eq=False)
class Coefficients:
    """Of a regression, in the terms' own units: one for each of `intercepts`, then for each term.

    A term that repeats others has the value 0 and no variance. A penalised fit has no covariance.
    """

    intercepts: tuple[str, ...]
    values: Floats
    covariance: Floats | None = None
    method: str | None = None
    """Where the covariance came from, as in "cluster-robust Wald intervals"."""
    df: float = math.inf
    """Of Student's t, for intervals and tests."""
    log_likelihood: float = math.nan
    pooled: RubinsRules | None = None


@dataclass(frozen=True)
class Selection:
    """The columns kept, and the inner cross-validation at each number of terms that was tried."""

    kept: tuple[str, ...]
    sizes: tuple[int, ...] = ()
    log_loss: tuple[float, ...] = ()
    auc: tuple[float, ...] = ()


@dataclass(frozen=True)
class Labelling:
    """`frequency` is the chance that a true positive is confirmed.

    A risk of at least `threshold` is called positive: that gave the best inner pseudo-F.
    """

    frequency: float
    prevalence: float
    threshold: float

    def risk_if_unlabelled(self, risks: Floats) -> Floats:
        """The risks of rows that are known not to have been confirmed."""
        return (1 - self.frequency) * risks / (1 - self.frequency * risks)


@dataclass(frozen=True)
class TreeNode:
    """`yes` and `no` are places in the list of nodes. `risks` is the event's, or each class's."""

    question: str | None
    yes: int | None
    no: int | None
    rows: int
    risks: tuple[float, ...]


@dataclass(frozen=True)
class Fitted:
    model: Model
    notes: tuple[str, ...] = ()
    tuning: dict[str, float | str] = field(default_factory=dict)
    equation: "Equation | None" = None
    selection: Selection | None = None
    labelling: Labelling | None = None
    tree: tuple[TreeNode, ...] | None = None
    parameters: int | None = None
    """The coefficients that were estimated, intercepts aside."""
    method_used: str | None = None
    """Its description, if the learner turned to another method than its own."""
    coefficients: Coefficients | None = None
    competing: Coefficients | None = None
    """Those of a competing event."""
    completions: Completions | None = None
    """Of the rows of a final fit with multiple imputation."""
    fits_pooled: int = 1
