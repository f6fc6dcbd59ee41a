"""One model's performance, with intervals from formulas wherever there is one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.metrics import discrimination, grouped_calibration, overall, smoother
from bedside.metrics.estimate import Estimate, normal_interval
from bedside.metrics.logistic_calibration import logistic_calibration
from bedside.metrics.performance import Histogram, Performance
from bedside.metrics.tally import Tally
from bedside.metrics.thresholds import cutpoint, decision_curve, youden_threshold


def is_risk(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def highest_drawn(outcome: Flags, risks: Floats, weights: Floats | None = None) -> float:
    """A round end for an axis of risks, so that a rare outcome fills the plot."""
    rate = np.average(outcome, weights=weights)
    highest = float(max(np.quantile(risks, 0.999, method="lower"), rate, 1e-6))
    if highest > 0.6:
        return 1.0
    power = 10.0 ** math.floor(math.log10(highest))
    steps = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
    return round(next(step * power for step in steps if step * power >= highest * 0.999), 9)


def measure_ranking(
    counts: Tally, thresholds: Sequence[float], prevalence: float, top: float | None
) -> Performance:
    """`top` is the end of the risk axis, or None for scores that are not probabilities."""
    area, error = discrimination.delong(counts)
    best = youden_threshold(counts)
    youden, *chosen = (
        cutpoint(counts, threshold, is_risk=top is not None, prevalence=prevalence)
        for threshold in (best, *thresholds)
    )
    return Performance(
        n=int(counts.unweighted.total),
        events=int(counts.unweighted.event_total),
        is_weighted=counts.is_weighted,
        event_rate=float(counts.event_total / counts.total),
        is_risk=top is not None,
        auc=normal_interval(area, error, 0, 1),
        auc_standard_error=error,
        average_precision=discrimination.average_precision(counts),
        youden=None if math.isnan(best) else youden,
        thresholds=tuple(chosen),
        ranking=discrimination.ranking_curve(counts),
        histogram=histogram(counts, top),
    )


@np.errstate(divide="ignore", invalid="ignore")
def measure_risks(counts: Tally, ranking: Performance, top: float) -> Performance:
    """Add what only probabilities have. ICI and its kin get their intervals by resampling."""
    line = logistic_calibration(counts)
    curve = smoother.banded(counts)
    unbounded = smoother.gaps(counts, curve.risk, curve.observed) | overall.brier_parts(counts)
    deciles = grouped_calibration.risk_groups(counts, grouped_calibration.decile_cuts(counts))
    fixed_bins = grouped_calibration.risk_groups(counts, grouped_calibration.fixed_cuts(counts))
    brier = overall.brier(counts)
    events_at_0, non_events_at_1 = overall.certain_and_wrong(counts)
    if not counts.is_weighted:
        ranking = replace(
            ranking,
            hosmer_lemeshow_c=grouped_calibration.hosmer_lemeshow(deciles),
            hosmer_lemeshow_h=grouped_calibration.hosmer_lemeshow(fixed_bins),
        )
    return replace(
        ranking,
        brier=brier,
        scaled_brier=overall.scaled_brier(counts, brier.value),
        log_loss=overall.log_loss(counts),
        joint_index=overall.joint_index(counts, ranking.auc),
        mean_risk=float(counts.counts @ counts.scores / counts.total),
        observed_over_expected=overall.observed_over_expected(counts),
        calibration_in_the_large=line.calibration_in_the_large,
        slope=line.slope,
        intercept_with_slope=line.intercept_with_slope,
        rows_in_logistic_fits=line.rows,
        events_at_risk_0=events_at_0,
        non_events_at_risk_1=non_events_at_1,
        spiegelhalter=overall.spiegelhalter(counts),
        deciles=deciles,
        fixed_bins=fixed_bins,
        smooth=curve,
        decision=decision_curve(counts, decision_thresholds(top)),
        common_risks=(counts.quantile(0.01), counts.quantile(0.99)),
        **{name: Estimate(value) for name, value in unbounded.items()},  # type: ignore[arg-type]
    )


def decision_thresholds(top: float) -> Floats:
    """Every whole percent, and finer steps where the risks are low."""
    percents = np.arange(100) / 100
    return np.union1d(percents, np.round(percents * top, 12)) if top < 0.5 else percents


def histogram(counts: Tally, top: float | None) -> Histogram:
    low, high = (0, top) if top is not None else (counts.quantile(0.001), counts.quantile(0.999))
    margin = 0 if high > low else max(abs(low) * 0.01, 0.5)
    shares = np.linspace(0, 1, 51 if counts.unweighted.total >= 2000 else 21)
    edges = (low - margin) * (1 - shares) + (high + margin) * shares
    # Rounded scores sit on the edges, and must not fall to either side by chance.
    inner = edges[1:-1] - 1e-6 * (edges[1] - edges[0])
    cuts = np.r_[0, np.searchsorted(counts.scores, inner), counts.scores.size]
    below = counts.events_below[cuts], counts.non_events_below[cuts]
    return Histogram(edges, *np.diff(below) / counts.mean_weight)
