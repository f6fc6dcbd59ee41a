"""Everything that is measured of risks at a horizon, as results.json records it."""

import math
from dataclasses import dataclass

from bedside.arrays import Floats, Integers
from bedside.metrics.discrimination import RankingCurve
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.metrics.grouped_calibration import RiskGroup
from bedside.metrics.performance import Histogram
from bedside.metrics.smoother import SmoothCurve
from bedside.metrics.survival.curves import IncidenceCurve
from bedside.metrics.survival.decisions import HorizonCutpoint, NetBenefits
from bedside.unrecorded import Unrecorded


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    """What became of the rows by the horizon. The four counts add up to their number."""

    horizon: float
    events: int
    competing_events: int
    censored: int
    event_free: int
    observed: Estimate
    competing_risk: Estimate
    median: Estimate
    longest: float
    has_competing: bool
    is_weighted: bool


@dataclass(frozen=True, kw_only=True)
class GroupCurve:
    """The risk over time of some of the rows."""

    label: str
    n: int
    events: int
    """By the horizon, to which `observed` also refers."""
    observed: Estimate
    mean_risk: float = math.nan
    times: Floats
    at_risk: Integers
    """At each of those round times."""
    curve: Unrecorded[IncidenceCurve]


@dataclass(frozen=True, kw_only=True)
class HorizonPerformance:
    """Of one model. Scores that are not probabilities have the measures of ranking only.

    With competing events `harrell_c` and `uno_c` take Wolbers's two forms.
    """

    n: int
    events: int
    """By the horizon."""
    is_risk: bool
    lower_means_event: bool = False
    """Then a value at or below a threshold is positive."""
    auc: Estimate
    harrell_c: Estimate
    uno_c: Estimate
    wolbers_c: Estimate = UNKNOWN
    """With competing events, `harrell_c` again under its own name."""
    thresholds: tuple[HorizonCutpoint, ...] = ()

    brier: Estimate = UNKNOWN
    scaled_brier: Estimate = UNKNOWN
    mean_risk: float = math.nan
    observed_over_expected: Estimate = UNKNOWN
    slope: Estimate = UNKNOWN
    rows_at_risk_0_or_1: int = 0
    ici: Estimate = UNKNOWN
    e50: Estimate = UNKNOWN
    e90: Estimate = UNKNOWN
    emax: Estimate = UNKNOWN

    follow_up: Unrecorded[FollowUp]
    curves: Unrecorded[tuple[GroupCurve, ...]] = ()
    """By quarter of the scores."""
    deciles: Unrecorded[tuple[RiskGroup, ...]] = ()
    ranking: Unrecorded[RankingCurve | None] = None
    histogram: Unrecorded[Histogram | None] = None
    smooth: Unrecorded[SmoothCurve | None] = None
    decision: Unrecorded[NetBenefits | None] = None
    common_risks: Unrecorded[tuple[float, float]] = (0.0, 1.0)
    """The 1st and 99th percentiles, beyond which the curves rest on few rows."""

    @property
    def event_rate(self) -> float:
        return self.follow_up.observed.value

    @property
    def is_weighted(self) -> bool:
        return self.follow_up.is_weighted


@dataclass(frozen=True)
class HorizonComparison:
    """First minus second, on the same rows. The p-values are for the AUC."""

    first: str
    second: str
    auc_difference: Estimate
    z: float
    p: float
    p_holm: float = math.nan
    brier_difference: Estimate = UNKNOWN
    harrell_c_difference: Estimate = UNKNOWN
