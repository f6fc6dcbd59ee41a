"""From the two arms' means to their difference and ratio, and to what those imply."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from bedside.arrays import Floats, Integers
from bedside.commands.effect.estimators import Means
from bedside.learners.rubin import RubinsRules
from bedside.metrics.estimate import UNKNOWN, Z95, Estimate

# Below this, a risk is the 0 of an arm without events, but for rounding.
_LEAST_RISK = 1e-9
# VanderWeele and Ding (2017): the log risk ratio that matches one standard deviation of an amount.
_LOG_RATIO_PER_SD = 0.91


@dataclass(frozen=True)
class TreatmentContrast:
    """The mean outcome had everyone been `treated`, or `untreated`. An amount has no `ratio`."""

    treated: Estimate
    untreated: Estimate
    difference: Estimate
    ratio: Estimate | None


@dataclass(frozen=True)
class EValue:
    """The risk ratio with both treatment and outcome that an unmeasured cause would need."""

    estimate: float
    """To explain the estimate away."""
    interval: float
    """To bring no effect within the interval."""


def contrast(
    completions: Sequence[Means], units: Integers | None, is_binary: bool
) -> TreatmentContrast:
    """Several completions are pooled by Rubin's rules, a ratio on the log scale."""
    values, variances = np.array([_linearised(each, units) for each in completions]).swapaxes(0, 1)
    centre, variance = values.mean(axis=0), variances.mean(axis=0)
    count = completions[0][0].influence.size if units is None else np.unique(units).size
    reach = np.full(4, Z95 if units is None else stdtrit(count - 1, 0.975))
    if len(completions) > 1:
        rules = RubinsRules(values, np.diag(variance), count - 1)
        variance, reach = rules.covariance.diagonal(), stdtrit(rules.df, 0.975)
    margin = np.where(variance > 0, reach, 0) * np.sqrt(variance)
    ends = np.column_stack([centre, centre - margin, centre + margin])
    if not is_binary:
        return TreatmentContrast(Estimate(*ends[0]), Estimate(*ends[1]), Estimate(*ends[2]), None)
    treated, untreated = (Estimate(own[0], *own[1:].clip(0, 1)) for own in ends[:2])
    ratio = Estimate(*np.exp(ends[3])) if margin[3] < 300 else UNKNOWN
    return TreatmentContrast(
        treated, untreated, Estimate(ends[2, 0], *ends[2, 1:].clip(-1, 1)), ratio
    )


def _linearised(means: Means, units: Integers | None) -> tuple[Floats, Floats]:
    """The values and variances of the two means, their difference and their log ratio."""
    untreated, treated = means
    parts = [
        (each.value, each.influence) for each in (treated, untreated, treated.minus(untreated))
    ]
    if min(treated.value, untreated.value) > _LEAST_RISK:
        ratio = treated.over(untreated)
        parts.append((math.log(ratio.value), ratio.influence / ratio.value))
    else:
        parts.append((math.nan, treated.influence * math.nan))
    values, rows = zip(*parts, strict=True)
    if units is None:
        return np.array(values), np.square(rows).sum(axis=1)
    count = np.unique(units).size
    sums = np.array([np.bincount(units, each) for each in rows])
    return np.array(values), np.square(sums).sum(axis=1) * count / (count - 1)


def number_needed(difference: Estimate) -> Estimate:
    """Patients treated for one event more or fewer. There may be no upper end."""
    ends = sorted([abs(difference.low), abs(difference.high)], reverse=True)
    sizes = [abs(difference.value), ends[0], ends[1] if difference.excludes(0) else 0]
    return Estimate(*(1 / size if size else math.inf for size in sizes))


def e_value(found: TreatmentContrast, spread: float) -> EValue | None:
    """`spread` is the standard deviation of an outcome that is an amount."""
    ratio, difference = found.ratio, found.difference
    if ratio is None:
        ends = np.array([difference.value, difference.low, difference.high])
        ratio = Estimate(*np.exp(np.clip(_LOG_RATIO_PER_SD * ends / spread, -300, 300)))
    if math.isnan(ratio.value):
        return None
    nearest = 1 if not ratio.excludes(1) else ratio.low if ratio.low > 1 else ratio.high
    return EValue(_strength(ratio.value), _strength(nearest))


def _strength(ratio: float) -> float:
    ratio = max(ratio, 1 / ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))
