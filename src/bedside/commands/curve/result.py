"""What `curve` finds."""

from dataclasses import dataclass

import polars as pl

from bedside.metrics.estimate import Estimate
from bedside.studies.study import OutcomeRecord, Study
from bedside.unrecorded import Unrecorded

RISING, FLAT, UNCLEAR, NO_SIGNAL = "rising", "flat", "unclear", "no signal"

WORTHWHILE_AUC = 0.01
WORTHWHILE_BRIER = 0.02
"""As a share of the event rate's score. Near an AUC of 0.85, the two gains go together."""


@dataclass(frozen=True)
class Quartiles:
    """For measures of which a few repeats can be wild, or infinite."""

    lower: float
    median: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Point:
    training_rows: int
    runs: int
    """The repeats in which the model could be fitted."""
    auc: Estimate
    brier: Estimate
    slope: Quartiles
    hosmer_lemeshow_passed: Estimate
    seconds: Unrecorded[Quartiles]
    """Not in results.json, which is the same on every run."""


@dataclass(frozen=True, kw_only=True)
class ModelCurve:
    description: str
    baseline: bool
    verdict: str
    compared_rows: int | None
    """The size nearest to half the largest. The gains are from there, for each doubling."""
    auc_gain: Estimate
    brier_gain: Estimate
    """By how much the Brier score fell."""
    leans_flat: Unrecorded[bool]
    """Whether the gains themselves, intervals aside, are less than worthwhile."""
    enough_rows: int | None
    """Where a flat curve has come within a worthwhile gain of its end."""
    points: tuple[Point, ...]


@dataclass(frozen=True, kw_only=True)
class CurveStudy(Study):
    outcome: OutcomeRecord
    unlabelled: bool
    n: int
    events: int | None
    patients: int | None
    rows_left_out: int
    features: tuple[str, ...]
    columns_left_aside: dict[str, str]
    validation: str
    repeats: int
    test_rows: int
    """In a repeat, on average."""
    sizes: tuple[int, ...]
    event_rate_brier: float
    """The Brier score of giving everyone the outcomes' shares."""
    models: dict[str, ModelCurve]
    runs: Unrecorded[pl.DataFrame]
