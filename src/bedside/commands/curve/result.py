"""What `curve` finds."""

from dataclasses import dataclass

import polars as pl

from bedside.metrics.estimate import Estimate
from bedside.studies.study import OutcomeRecord, Study, Weighting
from bedside.unrecorded import Extensible, Unrecorded
from bedside.validation.learning import CurveScales

RISING, FLAT, UNCLEAR, NO_SIGNAL = "rising", "flat", "unclear", "no signal"

FEWEST_REPEATS = 5
"""With fewer, the t interval of even a good model's score can reach chance."""

WORTHWHILE_SCORE = 0.01
WORTHWHILE_LOSS = 0.02
"""As a share of the null model's loss. Near an AUC of 0.85, the two gains go together."""


@dataclass(frozen=True)
class Quartiles:
    """For measures of which a few repeats can be wild, or infinite."""

    lower: float
    median: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Point(Extensible):
    """Its particulars are the score and the loss by their own names, such as `auc` and `brier`."""

    training_rows: int
    runs: int
    """The repeats in which the model could be fitted."""
    score: Unrecorded[Estimate]
    loss: Unrecorded[Estimate]
    slope: Quartiles
    hosmer_lemeshow_passed: Estimate
    seconds: Unrecorded[Quartiles]
    """Not in results.json, which is the same on every run."""


@dataclass(frozen=True, kw_only=True)
class ModelCurve(Extensible):
    """Its particulars are the gains by their own names, such as `auc_gain` and `brier_gain`."""

    description: str
    baseline: bool
    verdict: str
    compared_rows: int | None
    """The size nearest to half the largest. The gains are from there, for each doubling."""
    score_gain: Unrecorded[Estimate]
    loss_gain: Unrecorded[Estimate]
    """By how much the loss fell."""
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
    weighting: Weighting | None
    scales: Unrecorded[CurveScales]
    prediction: Unrecorded[str]
    null_loss: Unrecorded[float]
    """That of giving everyone the same. It is a particular too, such as `event_rate_brier`."""
    models: dict[str, ModelCurve]
    runs: Unrecorded[pl.DataFrame]

    @property
    def points(self) -> list[Point]:
        return [point for model in self.models.values() for point in model.points]
