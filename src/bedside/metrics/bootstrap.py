"""Bootstrap intervals for every measure, with all models judged on the same replicates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.metrics import binning, distances, grouped_calibration, replicates
from bedside.metrics.estimate import Estimate, percentile_interval
from bedside.metrics.grouped_calibration import RiskGroup
from bedside.metrics.performance import Performance
from bedside.metrics.tally import Tally
from bedside.metrics.thresholds import Cutpoint, net_benefit, rates
from bedside.parallel import seeded_map

Replicates = dict[str, Floats]

_WEIGHTS_IN_A_BATCH = 5_000_000


@dataclass(frozen=True)
class ReplicateLayout:
    """One model, ready for any replicate."""

    ranking: replicates.Ranking
    cuts: dict[str, slice]
    """Which of the ranking's cuts serve each purpose."""
    sums: Floats | None
    bins: binning.Bins | None
    logistic: bool = True
    """Whether the calibration slope and intercepts are refitted, which is the dearest step."""


def lay_out(
    outcome: Flags,
    scores: Floats,
    units: Integers,
    counts: Tally,
    performance: Performance,
    bins: binning.Bins | None,
    sampling: Floats | None = None,
) -> ReplicateLayout:
    points = [point.threshold for point in _cutpoints(performance)]
    cuts = {"points": np.searchsorted(counts.scores, points)}
    if bins is not None and performance.decision is not None:
        cuts |= {
            "decision": np.searchsorted(counts.scores, performance.decision.threshold),
            "deciles": grouped_calibration.decile_cuts(counts),
            "fixed_bins": grouped_calibration.fixed_cuts(counts),
            "bins": bins.cuts,
        }
    ends = np.cumsum([part.size for part in cuts.values()])
    every_cut = np.concatenate([*cuts.values(), [counts.scores.size]])
    return ReplicateLayout(
        replicates.ranking(outcome, scores, units, counts, every_cut, sampling),
        {name: slice(end - cuts[name].size, end) for name, end in zip(cuts, ends, strict=True)},
        None if bins is None else replicates.unit_sums(outcome, scores, units, sampling),
        bins,
    )


def replicate(
    layouts: Sequence[ReplicateLayout], units: int, count: int, *, seed: int, jobs: int
) -> list[Replicates]:
    size = max(1, min(50, _WEIGHTS_IN_A_BATCH // units))
    sizes = [min(size, count - start) for start in range(0, count, size)]
    batches = seeded_map(
        _batch, (layouts, units), sizes, seed=seed, jobs=jobs, label="Bootstrap", threads=True
    )
    return [
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        for parts in zip(*batches, strict=True)
    ]


def with_distances(
    performance: Performance, layout: ReplicateLayout, rows: int, *, seed: int, jobs: int
) -> Performance:
    """As `binning.resampled`, where the rows of a bin differ in weight and so are each drawn."""
    assert layout.bins is not None
    quick = replace(layout, sums=None, logistic=False)
    (found,) = replicate([quick], rows, binning.SIMULATIONS, seed=seed, jobs=jobs)
    found = binning.unpooled(found, layout.bins, performance)
    return distances.with_intervals(performance, layout.bins.counts, found)


def _batch(
    shared: tuple[Sequence[ReplicateLayout], int], size: int, rng: np.random.Generator
) -> list[Replicates]:
    layouts, units = shared
    weights = replicates.draw_weights(units, size, rng)
    return [_measure(layout, weights) for layout in layouts]


@np.errstate(divide="ignore", invalid="ignore")
def _measure(layout: ReplicateLayout, weights: replicates.Weights) -> Replicates:
    ranked = replicates.rank(layout.ranking, weights)
    events, non_events = ranked.events_below[:, -1].copy(), ranked.non_events_below[:, -1].copy()
    found = {"auc": ranked.auc, "average_precision": ranked.average_precision}
    found |= {"event_total": events, "non_event_total": non_events}
    for name, part in layout.cuts.items():
        below = ranked.events_below[:, part], ranked.non_events_below[:, part]
        if name == "bins" and layout.bins is not None:
            found |= binning.refit(layout.bins, *np.diff(below), logistic=layout.logistic)
        else:
            found[name] = np.stack(below, axis=-1)
    if layout.sums is not None:
        risk, error, square, loss = replicates.weighted_sums(weights, layout.sums)
        rows = events + non_events
        found |= {
            "brier": square / rows,
            "scaled_brier": 1 - square * rows / (events * non_events),
            "log_loss": loss / rows,
            "observed_over_expected": events / risk,
            "joint_index": ranked.auc - error / (events * non_events),
        }
    return found


@np.errstate(divide="ignore", invalid="ignore")
def with_percentiles(
    performance: Performance, found: Replicates, bins: binning.Bins | None, prevalence: float
) -> Performance:
    if bins is not None:
        found = binning.unpooled(found, bins, performance)
    percentiles = {
        name: _percentiles(estimate.value, found[name])
        for name, estimate in vars(performance).items()
        if name in found and isinstance(estimate, Estimate) and name not in distances.GAPS
    }
    totals = np.c_[found["event_total"], found["non_event_total"]]
    points = [
        _cutpoint(point, found["points"][:, index], totals, prevalence)
        for index, point in enumerate(_cutpoints(performance))
    ]
    performance = replace(
        performance,
        auc_standard_error=spread(found["auc"]),
        youden=points.pop() if performance.youden else None,
        thresholds=tuple(points),
        **percentiles,  # type: ignore[arg-type]
    )
    if bins is not None:
        performance = distances.with_intervals(performance, bins.counts, found)
    if (curve := performance.smooth) is None or (decision := performance.decision) is None:
        return performance
    called = totals[:, None] - found["decision"]
    rows = totals.sum(axis=1, keepdims=True)
    benefit = net_benefit(called[..., 0], called[..., 1], rows, decision.threshold)
    benefit_low, benefit_high = np.quantile(benefit, [0.025, 0.975], axis=0)
    low, high = np.quantile(found["curve"], [0.025, 0.975], axis=0).clip(0, 1)
    return replace(
        performance,
        # Where few rows are near, every replicate is alike, so the band is never narrowed.
        smooth=replace(curve, low=np.minimum(curve.low, low), high=np.maximum(curve.high, high)),
        decision=replace(decision, low=benefit_low, high=benefit_high),
        deciles=_groups(performance.deciles, found["deciles"]),
        fixed_bins=_groups(performance.fixed_bins, found["fixed_bins"]),
    )


def spread(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if known.size >= 0.9 * values.size else math.nan


def _percentiles(value: float, replicates: Floats) -> Estimate:
    return percentile_interval(value, replicates) if math.isfinite(value) else Estimate(value)


def _cutpoints(performance: Performance) -> list[Cutpoint]:
    return [*performance.thresholds, *filter(None, [performance.youden])]


def _cutpoint(point: Cutpoint, below: Floats, totals: Floats, prevalence: float) -> Cutpoint:
    risk = math.nan if math.isnan(point.net_benefit.value) else point.threshold
    (tp, fp), (fn, tn) = (totals - below).T, below.T
    found = rates(tp, fp, fn, tn, risk, prevalence)
    changes = {name: _unless_degenerate(getattr(point, name), found[name]) for name in found}
    return replace(point, **changes)  # type: ignore[arg-type]


def _groups(measured: tuple[RiskGroup, ...], below: Floats) -> tuple[RiskGroup, ...]:
    within = np.diff(below, axis=1)
    shares = within[..., 0] / within.sum(axis=-1)
    return tuple(
        replace(group, observed=_unless_degenerate(group.observed, shares[:, index]))
        for index, group in enumerate(measured)
    )


def _unless_degenerate(estimate: Estimate, values: Floats) -> Estimate:
    """With 0 of n, every replicate has 0 too. The formula's interval is then the honest one."""
    interval = percentile_interval(estimate.value, values)
    return interval if interval.low < interval.high else estimate
