"""How well predictions of an amount did."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from bedside.arrays import Floats
from bedside.metrics import amounts, influence
from bedside.metrics.estimate import Estimate
from bedside.metrics.influence import Linearised
from bedside.outcomes.measured.held_out import linearised
from bedside.outcomes.measured.measures import Measure, Measures
from bedside.targets import Target
from bedside.unrecorded import Unrecorded
from bedside.validation.held_out import HeldOut


def _of_predictions(
    target: Target, columns: Floats, wanted: Collection[str]
) -> dict[str, Linearised]:
    y, weights = target.y, target.weights
    found = {key: _ACCURACY[key](y, columns[:, 0], weights) for key in wanted if key in _ACCURACY}
    if "coverage" in wanted:
        found |= _of_intervals(target, columns, wanted)
    return {key: found[key] for key in wanted}


def _of_intervals(target: Target, columns: Floats, _: Collection[str]) -> dict[str, Linearised]:
    y, weights = target.y, target.weights
    if columns.shape[1] == 1:
        return dict.fromkeys(["coverage", *_MISSES.named], influence.unknown(len(target)))
    low, high = columns[:, 1], columns[:, 2]
    return {
        "coverage": amounts.coverage(y, low, high, weights),
        "below_interval": amounts.share(y < low, weights),
        "above_interval": amounts.share(y > high, weights),
        "interval_width": influence.mean(high - low, weights).within(0),
    }


_ACCURACY = {
    "r2": amounts.r2,
    "rmse": amounts.rmse,
    "mae": amounts.mae,
    "slope": amounts.slope,
    "calibration_in_the_large": amounts.calibration_in_the_large,
}
MEASURES = Measures(
    {
        "r2": Measure("R²", in_headline=True, guide=0, compared=True, highest=1),
        "rmse": Measure("RMSE", None, in_headline=True, compared=True, lowest=0),
        "mae": Measure("Mean absolute error", None, compared=True, lowest=0),
        "calibration_in_the_large": Measure("Observed − predicted", None, guide=0),
        "slope": Measure("Slope", 2, in_headline=True, guide=1, needs_spread=True),
        "coverage": Measure("Coverage", in_headline=True, guide=0.95, optimistic=False),
    },
    _of_predictions,
    loss="rmse",
)
_MISSES = Measures(
    {key: Measure(key) for key in ("below_interval", "above_interval", "interval_width")},
    _of_intervals,
    loss="interval_width",
)


@dataclass(frozen=True, kw_only=True)
class AmountPerformance:
    n: int
    r2: Estimate
    rmse: Estimate
    mae: Estimate
    slope: Estimate
    calibration_in_the_large: Estimate
    """The mean of observed minus predicted."""
    coverage: Estimate
    """Of the 95% intervals for one patient. It and the next three are unknown without them."""
    below_interval: Estimate
    above_interval: Estimate
    interval_width: Estimate
    curve: Unrecorded[amounts.AmountCurve]
    groups: Unrecorded[tuple[amounts.AmountGroup, ...]]

    @property
    def has_intervals(self) -> bool:
        return not math.isnan(self.coverage.value)


def performance(held: HeldOut, name: str, estimates: dict[str, Estimate]) -> AmountPerformance:
    target, columns, units = held.first_repeat(name)
    misses = linearised(_MISSES, held, name, _MISSES.named)
    return AmountPerformance(
        n=len(target),
        **estimates,
        **{key: found.estimate(units) for key, found in misses.items()},
        curve=amounts.calibration_curve(target.y, columns[:, 0], target.weights, units),
        groups=amounts.amount_groups(target.y, columns, target.weights, units),
    )
