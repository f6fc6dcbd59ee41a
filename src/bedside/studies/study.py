"""What the results of all studies share."""

from dataclasses import dataclass

from bedside.tables import Origin
from bedside.unrecorded import Extensible, Unrecorded


class GraveWarning(str):
    """One that could reverse the verdict, and so is shown above it."""


@dataclass(frozen=True, kw_only=True)
class Study(Extensible):
    """Each field becomes a key of results.json, at any depth, unless it is `Unrecorded`."""

    inputs: Unrecorded[tuple[Origin, ...]]
    """The files that were read, the main one first."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class OutcomeRecord:
    """The outcome, as results.json records it. A binary one lists the event last."""

    column: str
    kind: str
    labels: tuple[str, ...]
    event: str | None = None


@dataclass(frozen=True)
class Weighting:
    """Sampling weights: from a column, or from the `prevalence` behind a case-control sample."""

    column: str | None
    prevalence: float | None
    effective_n: float
    """Kish's: the number of equal rows that would estimate a mean as well."""
