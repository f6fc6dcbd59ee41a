"""What `evaluate` and the validation of `fit` find, whatever the kind of outcome."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from bedside.arrays import Floats
from bedside.metrics.discrimination import RankingCurve
from bedside.metrics.estimate import Estimate
from bedside.metrics.operating_points import OperatingPoint
from bedside.metrics.thresholds import BenefitDifference
from bedside.studies.study import OutcomeRecord, Study, Weighting
from bedside.studies.subgroups import Subgroup
from bedside.studies.table_one import TableOne
from bedside.unrecorded import Extensible, Unrecorded
from bedside.validation.heterogeneity import Pooled, Spread
from bedside.validation.optimism import Correction
from bedside.validation.scheme import Scheme


@dataclass(frozen=True, kw_only=True)
class Evaluated(Extensible):
    """The classes of `models` and `comparisons` are the kind's."""

    event_rate: Estimate | None = None
    models: dict[str, Any]
    comparisons: tuple[Any, ...]
    subgroups: tuple[Subgroup, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class EvaluationStudy(Evaluated, Study):
    outcome: OutcomeRecord
    n: int
    events: int | None
    rows_left_out: int
    columns_left_aside: dict[str, str]
    patients: int | None
    weighting: Weighting | None
    validation: Scheme | None = None
    """Where the predictions were held out in several folds."""
    bootstrap: int
    prevalence: float | None
    net_benefit_differences: tuple[BenefitDifference, ...] = ()
    operating_points: tuple[OperatingPoint, ...] = ()
    sites: tuple[Subgroup, ...] = ()
    pooled: dict[str, dict[str, Pooled]] = field(default_factory=dict)
    """By model and measure."""
    class_counts: Unrecorded[dict[str, int]]
    characteristics: Unrecorded[TableOne | None] = None


@dataclass(frozen=True)
class PatientCurve:
    """One patient's risk by time, ready to draw. `marks` and `horizon` are among the times."""

    unit: str
    risks: dict[float, float]
    marks: tuple[float, ...]
    horizon: float


@dataclass(frozen=True)
class Yield:
    reviewed: int
    expected_found: float
    expected_yield: float


@dataclass(frozen=True, kw_only=True)
class UnlabelledSummary:
    recall: Estimate
    pseudo_f: Estimate
    prevalence: Estimate
    prevalence_stated: bool
    threshold: float
    """The risk from which the saved model calls a row positive."""
    unreviewed: int
    yields: tuple[Yield, ...]


@dataclass(frozen=True, kw_only=True)
class Validated(Extensible):
    """What the held-out rows show. A field is empty where it does not apply."""

    performance: Any
    """That of the main model. Its class, and that of `models` and `comparisons`, is the kind's."""
    models: dict[str, Any]
    comparisons: tuple[Any, ...] = ()
    unlabelled: UnlabelledSummary | None = None
    sites: tuple[Subgroup, ...] = ()
    between_sites: dict[str, Spread] = field(default_factory=dict)
    subgroups: tuple[Subgroup, ...] = ()
    optimism: dict[str, Correction] = field(default_factory=dict)
    reading_saved: Estimate | None = None

    roc: Unrecorded[dict[str, RankingCurve]] = field(default_factory=dict)
    found_by_reading: Unrecorded[Floats | None] = None
    review: Unrecorded[pl.DataFrame | None] = None


@dataclass(frozen=True, kw_only=True)
class ValidatedStudy(Validated, Study):
    """As much of a fit as its kind of outcome reports on."""

    outcome: OutcomeRecord
    n: int
    """The rows that the saved model was learnt from."""
    events: int | None
    class_counts: dict[str, int]
    patients: int | None
    weighting: Weighting | None
    validation: Scheme
    chosen: str
    """The name of the saved model."""
    times_chosen: dict[str, int]
    main: Unrecorded[str]
    """The name in `models` of the procedure that made the saved model."""
    descriptions: Unrecorded[dict[str, str]]
    """Of each candidate."""
