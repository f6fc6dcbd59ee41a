"""The measures by which held-out risks at the horizon are judged."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from bedside.arrays import Floats
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import UNKNOWN
from bedside.metrics.influence import Linearised, unknown
from bedside.metrics.survival import accuracy, calibration, concordance
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.curves import observed_risk
from bedside.metrics.survival.performance import HorizonPerformance
from bedside.outcomes.measured.measures import Measure, Measures
from bedside.outcomes.time_to_event import measuring
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.targets import Target
from bedside.validation.held_out import HeldOut


def take(target: Target, risks: Floats, wanted: Collection[str]) -> dict[str, Linearised]:
    assert isinstance(target, EventTimes)
    sets, horizon = target.life_table, target.horizon
    if not sets.reaches(horizon):
        return dict.fromkeys(wanted, unknown(len(target)))
    known = known_outcomes(sets, horizon)
    ways = {
        "auc": lambda: accuracy.auc(known, risks),
        "harrell_c": lambda: concordance.harrell_c(sets, risks, horizon),
        "uno_c": lambda: concordance.uno_c(sets, risks, horizon),
        "brier": lambda: accuracy.brier(known, risks),
        "scaled_brier": lambda: accuracy.scaled_brier(known, risks),
        "observed_over_expected": lambda: accuracy.observed_over_expected(
            observed_risk(sets, horizon), risks, sets.sampling_weights
        ),
        "slope": lambda: calibration.calibration_slope(sets, risks, horizon),
    }
    return {name: ways[name]() for name in wanted}


_RANKING = Measure("", ranks=True, lowest=0, highest=1)
MEASURES = Measures(
    {
        "auc": replace(_RANKING, title="AUC", in_headline=True, guide=0.5, compared=True),
        "harrell_c": replace(_RANKING, title="C", compared=True),
        "uno_c": replace(_RANKING, title="C weighted for censoring"),
        "brier": Measure("Brier score", compared=True, lowest=0, highest=1),
        "scaled_brier": Measure("Scaled Brier score", highest=1),
        "observed_over_expected": Measure("Observed / expected", 2, guide=1, lowest=0),
        "slope": Measure("Calibration slope", 2, guide=1, needs_spread=True),
    },
    take,
    loss="brier",
)


def performance(
    held: HeldOut, name: str, estimates: dict[str, Any], unit: str | None, plan: Plan
) -> HorizonPerformance:
    """The estimates, with the curves and thresholds of the first repeat."""
    target, risks, patients = held.first_repeat(name)
    assert isinstance(target, EventTimes)
    model = measuring.measure(target, unit, {name: risks}, plan, patients).models[name]
    return with_wolbers(replace(model, **estimates))


def with_wolbers(model: HorizonPerformance) -> HorizonPerformance:
    return replace(model, wolbers_c=model.harrell_c if model.follow_up.has_competing else UNKNOWN)
