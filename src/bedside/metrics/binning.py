"""Replicates of the measures that need a fit, made cheap by pooling risks into narrow bins.

A fit on 600 bins costs the same for any number of rows. What pooling changes in the original
data is taken off every replicate, so only its effect on their spread remains, which is slight.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics import distances, grouped_calibration, smoother
from bedside.metrics.estimate import Estimate
from bedside.metrics.logistic_calibration import logistic_calibration
from bedside.metrics.overall import brier_parts
from bedside.metrics.performance import Performance
from bedside.metrics.tally import Tally, occupied

_BINS_OF_EACH_KIND = 200
SIMULATIONS = 400
_LOGISTIC = ("calibration_in_the_large", "slope", "intercept_with_slope")


@dataclass(frozen=True)
class Bins:
    cuts: Integers
    counts: Tally
    curve_at: Floats

    @cached_property
    def rising_curve(self) -> Floats:
        return distances.rising_curve(self.counts)


def narrow_bins(counts: Tally, curve_at: Floats) -> Bins:
    """Bins narrow in rows, in risk and in log odds. Risks of 0 and 1 keep bins of their own."""
    size = counts.scores.size
    if size <= 3 * _BINS_OF_EACH_KIND:
        return Bins(np.arange(size + 1), counts, curve_at)
    shares = np.linspace(0, 1, _BINS_OF_EACH_KIND)
    ends = counts.scores[[1, -2]]
    # Without the ends, which rounding would bring back on either side of their own scores.
    logits = np.interp(shares[1:-1], (0, 1), np.log(ends / (1 - ends)).clip(-700, 700))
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
        risk, observed = smoother.curve(counts)
        fit: dict[str, float | Floats] = {
            "curve": np.interp(bins.curve_at, risk, observed),
            **smoother.gaps(counts, risk, observed),
        }
        if logistic:
            line = logistic_calibration(counts)
            fit |= {name: getattr(line, name).value for name in _LOGISTIC}
        fits.append(fit)
    found = {name: np.array([fit[name] for fit in fits]) for name in fits[0]}
    return found | distances.brier_noise(bins.counts, bins.rising_curve, events, non_events)


@np.errstate(invalid="ignore")
def unpooled(
    replicates: dict[str, Floats], bins: Bins, performance: Performance
) -> dict[str, Floats]:
    """Correct the replicates that `refit` made for the error of pooling."""
    counts = bins.counts
    original = refit(bins, counts.events[None], counts.non_events[None], logistic=True)
    corrected = dict(replicates)
    for name in replicates.keys() & {*distances.GAPS, *_LOGISTIC}:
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
    return distances.with_intervals(performance, counts, unpooled(replicates, bins, performance))


def if_calibrated(bins: Bins, rng: np.random.Generator) -> dict[str, Estimate]:
    """What ICI and its kin come to when outcomes are drawn from the risks themselves.

    It does not hold for sampling weights, which may depend on the outcome.
    """
    risks, rows = bins.counts.scores, bins.counts.counts
    simulated = []
    drawn = rng.binomial(rows.astype(np.int64), risks, (SIMULATIONS, rows.size)).astype(float)
    centres, curves = smoother.curves(bins.counts, drawn)
    for events, curve in zip(drawn, curves, strict=True):
        parts = brier_parts(Tally(risks, events, rows - events))
        simulated.append(smoother.gaps(bins.counts, centres, curve) | parts)
    return {
        name: distances.usual_range(np.array([each[name] for each in simulated]))
        for name in distances.FROM_CALIBRATION
    }
