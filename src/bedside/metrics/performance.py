"""Everything that is measured of a model, as results.json records it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from bedside.arrays import Floats
from bedside.metrics.discrimination import RankingCurve
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.metrics.grouped_calibration import ChiSquared, RiskGroup
from bedside.metrics.overall import ZTest
from bedside.metrics.smoother import SmoothCurve
from bedside.metrics.thresholds import Cutpoint, DecisionCurve
from bedside.unrecorded import Unrecorded

_NO_TEST = ChiSquared(math.nan, 0, math.nan)
_NO_Z = ZTest(math.nan, math.nan)


@dataclass(frozen=True)
class Histogram:
    """Rows by score and outcome. The outer bins also hold whatever lies beyond the edges.

    With sampling weights, these are sums of weights that have a mean of 1.
    """

    edges: Floats
    events: Floats
    non_events: Floats


@dataclass(frozen=True, kw_only=True)
class Performance:
    """Of one model. Scores that are not probabilities have the measures of ranking only."""

    n: int
    events: int
    is_risk: bool
    lower_means_event: bool = False
    """Then a value at or below a threshold is positive."""
    auc: Estimate
    auc_standard_error: float
    average_precision: Estimate
    youden: Cutpoint | None
    thresholds: tuple[Cutpoint, ...]

    brier: Estimate = UNKNOWN
    scaled_brier: Estimate = UNKNOWN
    brier_miscalibration: Estimate = UNKNOWN
    brier_discrimination: Estimate = UNKNOWN
    brier_uncertainty: Estimate = UNKNOWN
    log_loss: Estimate = UNKNOWN
    joint_index: Estimate = UNKNOWN

    mean_risk: float = math.nan
    observed_over_expected: Estimate = UNKNOWN
    calibration_in_the_large: Estimate = UNKNOWN
    slope: Estimate = UNKNOWN
    intercept_with_slope: Estimate = UNKNOWN
    rows_in_logistic_fits: int = 0
    events_at_risk_0: int = 0
    non_events_at_risk_1: int = 0
    ici: Estimate = UNKNOWN
    e50: Estimate = UNKNOWN
    e90: Estimate = UNKNOWN
    emax: Estimate = UNKNOWN
    if_calibrated: Mapping[str, Estimate] = field(default_factory=dict)
    """The median and middle 95% of ICI and its kin, were these very risks exactly right."""
    spiegelhalter: ZTest = _NO_Z
    hosmer_lemeshow_c: ChiSquared = _NO_TEST
    hosmer_lemeshow_h: ChiSquared = _NO_TEST

    is_weighted: Unrecorded[bool] = False
    event_rate: Unrecorded[float] = math.nan
    """With the sampling weights, if any; `n` and `events` count rows."""
    deciles: Unrecorded[tuple[RiskGroup, ...]] = ()
    fixed_bins: Unrecorded[tuple[RiskGroup, ...]] = ()
    ranking: Unrecorded[RankingCurve]
    histogram: Unrecorded[Histogram]
    smooth: Unrecorded[SmoothCurve | None] = None
    decision: Unrecorded[DecisionCurve | None] = None
    common_risks: Unrecorded[tuple[float, float]] = (0.0, 1.0)
    """The 1st and 99th percentiles, beyond which the curves rest on few rows."""


@dataclass(frozen=True)
class Comparison:
    """First minus second, on the same rows. The p-values are for the AUC."""

    first: str
    second: str
    auc_difference: Estimate
    z: float
    p: float
    p_holm: float = math.nan
    brier_difference: Estimate = UNKNOWN
    log_loss_difference: Estimate = UNKNOWN
