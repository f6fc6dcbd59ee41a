"""Calibration within groups of similar risk: the reliability diagram and Hosmer-Lemeshow."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Estimate, weighted_share
from bedside.metrics.tally import Tally


@dataclass(frozen=True)
class RiskGroup:
    lowest: float
    highest: float
    n: int
    events: int
    mean_risk: float
    observed: Estimate


@dataclass(frozen=True)
class ChiSquared:
    statistic: float
    df: int
    p: float


def decile_cuts(counts: Tally) -> Integers:
    """Groups (a, b] between the distinct type-7 deciles. Equal risks always share a group."""
    rank, remainder = np.divmod((int(counts.total) - 1) * np.arange(1, 10), 10)
    # A decile that equals the lowest risk is no break, as the first group includes that end.
    breaks = counts.index_of_rank(rank + (remainder > 0)) > 0
    return with_ends(counts, counts.index_of_rank(rank)[breaks] + 1)


def fixed_cuts(counts: Tally) -> Integers:
    """Groups (a, b] of width 0.1, without the empty ones."""
    return with_ends(counts, np.searchsorted(counts.scores, np.arange(1, 10) / 10, side="right"))


def with_ends(counts: Tally, cuts: Integers) -> Integers:
    return np.unique(np.r_[0, cuts, counts.scores.size])


def pooled(counts: Tally, cuts: Integers) -> Tally:
    """The rows between each two cuts, all at their mean risk."""
    events, non_events = np.diff(counts.events_below[cuts]), np.diff(counts.non_events_below[cuts])
    means: Floats = np.add.reduceat(counts.scores * counts.counts, cuts[:-1]) / (
        events + non_events
    )
    within = np.clip(means, counts.scores[cuts[:-1]], counts.scores[cuts[1:] - 1])
    return Tally(within, events, non_events)


def risk_groups(counts: Tally, cuts: Integers) -> tuple[RiskGroup, ...]:
    groups = pooled(counts, cuts)
    rows, squared = (_between(each, cuts) for each in (counts.unweighted, counts.squared))
    return tuple(
        RiskGroup(
            lowest=float(counts.scores[cuts[index]]),
            highest=float(counts.scores[cuts[index + 1] - 1]),
            n=int(rows[index].sum()),
            events=int(rows[index, 0]),
            mean_risk=float(risk),
            observed=weighted_share(
                (groups.events[index], groups.non_events[index]), tuple(squared[index])
            ),
        )
        for index, risk in enumerate(groups.scores)
    )


def _between(counts: Tally, cuts: Integers) -> Floats:
    """A row for each group: its events and its non-events."""
    return np.diff([counts.events_below[cuts], counts.non_events_below[cuts]]).T


def hosmer_lemeshow(groups: tuple[RiskGroup, ...]) -> ChiSquared:
    """With as many degrees of freedom as groups, which is right for risks fitted elsewhere.

    It does not hold for sampling weights.
    """
    statistic = 0.0
    for group in groups:
        expected = group.n * group.mean_risk
        variance = expected * (1 - group.mean_risk)
        if group.events != expected:
            statistic += (group.events - expected) ** 2 / variance if variance else np.inf
    return ChiSquared(statistic, len(groups), float(chdtrc(len(groups), statistic)))
