"""A number with its 95% interval, and the usual ways to get one."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. What cannot be estimated is NaN here and null in JSON."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def __post_init__(self) -> None:
        for name in ("value", "low", "high"):
            object.__setattr__(self, name, float(getattr(self, name)))

    def excludes(self, value: float) -> bool:
        """Whether the interval is known and lies wholly to one side of `value`."""
        return self.low > value or self.high < value


UNKNOWN = Estimate(math.nan)


def normal_interval(
    value: float, standard_error: float, lowest: float = -math.inf, highest: float = math.inf
) -> Estimate:
    margin = Z95 * standard_error
    return Estimate(value, *np.clip([value - margin, value + margin], lowest, highest))


def ratio_interval(ratio: float, log_standard_error: float) -> Estimate:
    """An interval that is symmetric on the log scale."""
    if not (0 < ratio < math.inf and log_standard_error < 300):
        return Estimate(ratio)
    factor = math.exp(Z95 * log_standard_error)
    return Estimate(ratio, ratio / factor, ratio * factor)


def wilson_interval(successes: float, trials: float) -> Estimate:
    """A proportion with Wilson's score interval."""
    if trials == 0:
        return UNKNOWN
    centre = (successes + Z95**2 / 2) / (trials + Z95**2)
    margin = Z95 * math.sqrt(successes * (1 - successes / trials) + Z95**2 / 4) / (trials + Z95**2)
    return Estimate(
        successes / trials,
        centre - margin if successes > 0 else 0.0,
        centre + margin if successes < trials else 1.0,
    )


def weighted_share(sums: tuple[float, float], squares: tuple[float, float]) -> Estimate:
    """Wilson's interval, for as many trials as would give the share its sandwich variance.

    Each pair is of the successes and the failures: their weights, and their squared weights.
    """
    (successes, failures), total = sums, sum(sums)
    if sums == squares or total == 0:
        return wilson_interval(successes, total)
    share = successes / total
    if successes and failures:
        trials = successes * failures / (squares[0] * (1 - share) ** 2 + squares[1] * share**2)
    else:
        # There is no variance to match, so this is Kish's effective size.
        trials = total**2 / sum(squares)
    return replace(wilson_interval(share * trials, trials), value=share)


def percentile_interval(value: float, replicates: Floats) -> Estimate:
    """The middle 95% of the replicates; no interval if over a tenth of them have no value."""
    known = replicates[~np.isnan(replicates)]
    if math.isnan(value) or known.size == 0 or known.size < 0.9 * replicates.size:
        return Estimate(value)
    # Order statistics, because interpolating towards an infinite replicate is undefined.
    return Estimate(value, *np.quantile(known, [0.025, 0.975], method="inverted_cdf"))


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. A test that could not be made is not counted."""
    made = np.flatnonzero(~np.isnan(p_values))
    order = made[np.argsort(p_values[made], kind="stable")]
    adjusted = np.full(p_values.size, np.nan)
    adjusted[order] = np.minimum(
        1, np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1))
    )
    return adjusted
