"""Replicates of the measures that need a fit, made cheap by pooling risks into narrow bins.

A fit on 600 bins costs the same for any number of rows. What pooling changes in the original
data is taken off every replicate, so only its effect on their spread remains, which is slight.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics import grouped_calibration, smoother
from bedside.metrics.estimate import Estimate, percentile_interval
from bedside.metrics.logistic_calibration import logistic_calibration
from bedside.metrics.overall import brier_parts
from bedside.metrics.performance import Performance
from bedside.metrics.tally import Tally, occupied

_BINS_OF_EACH_KIND = 200
SIMULATIONS = 400
_BIASED_UPWARD = ("ici", "e50", "e90", "emax", "brier_miscalibration")
_LOGISTIC = ("calibration_in_the_large", "slope", "intercept_with_slope")


@dataclass(frozen=True)
class Bins:
    cuts: Integers
    counts: Tally
    curve_at: Floats


def narrow_bins(counts: Tally, curve_at: Floats) -> Bins:
    """Bins narrow in rows, in risk and in log odds. Risks of 0 and 1 keep bins of their own."""
    size = counts.scores.size
    if size <= 3 * _BINS_OF_EACH_KIND:
        return Bins(np.arange(size + 1), counts, curve_at)
    shares = np.linspace(0, 1, _BINS_OF_EACH_KIND)
    ends = counts.scores[[1, -2]]
    logits = np.interp(shares, (0, 1), np.log(ends / (1 - ends)).clip(-700, 700))
    edges = np.r_[np.interp(shares, (0, 1), ends), 1 / (1 + np.exp(-logits))]
    by_rows = counts.index_of_rank(shares * (counts.total - 1))
    cuts = grouped_calibration.with_ends(
        counts, np.r_[1, size - 1, by_rows, np.searchsorted(counts.scores, edges)]
    )
    return Bins(cuts, grouped_calibration.pooled(counts, cuts), curve_at)


def refit(bins: Bins, events: Floats, non_events: Floats, *, logistic: bool) -> dict[str, Floats]:
    """The measures for each row of `events` and `non_events`, which are counts by bin."""
    fits = []
    for counts in map(occupied, [bins.counts.scores] * len(events), events, non_events):
        risk, observed, _ = smoother.smooth(counts)
        fit: dict[str, float | Floats] = {
            "curve": np.interp(bins.curve_at, risk, observed),
            **smoother.gaps(counts, risk, observed),
            **brier_parts(counts),
        }
        if logistic:
            line = logistic_calibration(counts)
            fit |= {name: getattr(line, name).value for name in _LOGISTIC}
        fits.append(fit)
    return {name: np.array([fit[name] for fit in fits]) for name in fits[0]}


@np.errstate(invalid="ignore")
def unpooled(
    replicates: dict[str, Floats], bins: Bins, performance: Performance
) -> dict[str, Floats]:
    """Correct the replicates that `refit` made for the error of pooling."""
    counts = bins.counts
    original = refit(bins, counts.events[None], counts.non_events[None], logistic=True)
    corrected = dict(replicates)
    for name in (original.keys() & replicates.keys()) - {"curve"}:
        error = original[name] - getattr(performance, name).value
        values = replicates[name] - np.nan_to_num(error, posinf=0, neginf=0)
        corrected[name] = values if name in _LOGISTIC else np.maximum(values, 0)
    return corrected


def resampled(bins: Bins, performance: Performance, rng: np.random.Generator) -> Performance:
    """Give bootstrap intervals to the measures that have no formula for one."""
    counts = bins.counts
    # The number of events is drawn first, so that it is the same for every model.
    events = rng.binomial(performance.n, performance.events / performance.n, SIMULATIONS)
    drawn = (
        rng.multinomial(total, shares / max(shares.sum(), 1)).astype(float)
        for total, shares in ((events, counts.events), (performance.n - events, counts.non_events))
    )
    replicates = refit(bins, *drawn, logistic=False)
    del replicates["curve"]
    replicates = unpooled(replicates, bins, performance)
    return replace(performance, **intervals(performance, replicates, list(replicates)))  # type: ignore[arg-type]


def if_calibrated(bins: Bins, rng: np.random.Generator) -> dict[str, Estimate]:
    """What ICI and its kin come to when outcomes are drawn from the risks themselves."""
    rows = bins.counts.counts
    events = rng.binomial(rows.astype(np.int64), bins.counts.scores, (SIMULATIONS, rows.size))
    simulated = refit(bins, events.astype(float), rows - events, logistic=False)
    return {
        name: percentile_interval(float(np.median(simulated[name])), simulated[name])
        for name in _BIASED_UPWARD
    }


def intervals(
    measured: object, replicates: dict[str, Floats], names: Sequence[str]
) -> dict[str, Estimate]:
    """Percentile intervals around the estimates of these names that `measured` holds."""
    return {name: _around(getattr(measured, name).value, replicates[name]) for name in names}


def _around(value: float, replicates: Floats) -> Estimate:
    if not np.isfinite(value):
        return Estimate(value)
    interval = percentile_interval(value, replicates)
    # Resampling adds noise to a distance such as ICI, and can lift the interval past the estimate.
    return Estimate(value, np.minimum(interval.low, value), np.maximum(interval.high, value))
