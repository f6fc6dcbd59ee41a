"""Whether groups differ in their risk over time: the log-rank test, and Gray's."""

import math

import numpy as np
from scipy.special import chdtrc

from bedside.arrays import Floats, Integers
from bedside.metrics.grouped_calibration import ChiSquared
from bedside.metrics.survival.censoring import uncensored
from bedside.metrics.survival.curves import event_free, incidence
from bedside.metrics.survival.risk_sets import (
    COMPETING,
    EVENT,
    LifeTable,
    just_before,
    share,
    sum_after,
)


def log_rank(sets: LifeTable, groups: Integers, units: Integers | None = None) -> ChiSquared:
    """Compares the hazards of the event; a competing event censors. Groups count from 0.

    With sampling weights, or `units` that number the patients, the variance is a sandwich.
    """
    sets = sets.with_status((sets.status == EVENT).astype(np.int64))
    parts = _split(sets, groups)
    if sets.sampling_weights is not None or units is not None:
        return _robust(sets, parts, groups, units)
    shares = share(np.array([part.at_risk for part in parts]), sets.at_risk)
    spread = sets.events * share(sets.at_risk - sets.events, sets.at_risk - 1)
    variance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    return _chi_squared(_excess(sets, parts, shares), variance)


def gray(sets: LifeTable, groups: Integers, units: Integers | None = None) -> ChiSquared:
    """Compares the cumulative incidences of the event (Gray 1988). Otherwise as `log_rank`."""
    parts = _split(sets, groups)
    if sets.sampling_weights is not None or units is not None:
        return _robust(sets, parts, groups, units)
    at_risk = np.array([_yet_to_have_event(part) for part in parts])
    excess = _excess(sets, parts, share(at_risk, at_risk.sum(axis=0)))
    return _chi_squared(excess, _gray_variance(sets, parts))


def _split(sets: LifeTable, groups: Integers) -> list[LifeTable]:
    """Each group, on the times of all."""
    members = (groups == group for group in range(groups.max() + 1))
    return [LifeTable(sets.times, sets.place[m], sets.status[m], sets.weights[m]) for m in members]


def _excess(sets: LifeTable, parts: list[LifeTable], shares: Floats) -> Floats:
    return np.array([part.events.sum() for part in parts]) - shares @ sets.events


def _followed(part: LifeTable) -> Floats:
    """How many would be at risk at each time, had no one had an event."""
    return share(part.at_risk, just_before(event_free(part), 1))


def _yet_to_have_event(part: LifeTable) -> Floats:
    return _followed(part) * (1 - just_before(incidence(part), 0))


def _gray_variance(sets: LifeTable, parts: list[LifeTable]) -> Floats:
    """Each group's events and competing events move the scores at once and through later times."""
    followed = np.array([_followed(part) for part in parts])
    everyone = followed.sum(axis=0)
    rise = share(sets.events, everyone)
    spared = 1 - np.cumsum(rise)
    hazard = share(rise, just_before(spared, 1))
    variance = np.zeros((len(parts), len(parts)))
    for group, part in enumerate(parts):
        at_once = -followed * share(followed[group], everyone)
        at_once[group] += followed[group]
        later = sum_after((at_once * hazard).T).T
        free = event_free(part)
        free_before, ratio = just_before(free, 1), share(spared, free)

        ties = 1 - share(np.maximum(sets.events - 1, 0), everyone * free_before - 1)
        effect = at_once + (1 - ratio) * later
        variance += (effect * ties * share(rise, followed[group])) @ effect.T

        ties = 1 - share(np.maximum(part.competing - 1, 0), part.at_risk - 1)
        effect = ratio * later
        variance += (effect * ties * share(part.competing, followed[group] ** 2)) @ effect.T
    return variance


def _robust(
    sets: LifeTable, parts: list[LifeTable], groups: Integers, units: Integers | None
) -> ChiSquared:
    """The score test with the variance of its residuals. Censoring is taken as known."""
    at_risk = np.array([_yet_to_have_event(part) for part in parts])
    shares = share(at_risk, at_risk.sum(axis=0))
    hazard = share(sets.events, at_risk.sum(axis=0))
    residuals = np.zeros((groups.size, len(parts)))
    for group, part in enumerate(parts):
        contrast = np.eye(len(parts))[group] - shares.T
        expected = contrast * (hazard * (part.at_risk > 0))[:, None]
        followed = just_before(uncensored(part), 1)[:, None]
        after_competing = share(sum_after(expected * followed), followed)
        residuals[groups == group] = part.weights[:, None] * (
            (part.status == EVENT)[:, None] * contrast[part.place]
            - np.cumsum(expected, axis=0)[part.place]
            - (part.status == COMPETING)[:, None] * after_competing[part.place]
        )
    if units is not None:
        residuals = np.column_stack([np.bincount(units, column) for column in residuals.T])
    return _chi_squared(_excess(sets, parts, shares), residuals.T @ residuals)


def _chi_squared(scores: Floats, variance: Floats) -> ChiSquared:
    """A group with no one at risk at any event adds no degree of freedom."""
    sizes, directions = np.linalg.eigh(variance)
    kept = sizes > 1e-10 * max(sizes.max(), 0)
    if not kept.any():
        return ChiSquared(math.nan, 0, math.nan)
    statistic = float(((scores @ directions)[kept] ** 2 / sizes[kept]).sum())
    return ChiSquared(statistic, int(kept.sum()), float(chdtrc(kept.sum(), statistic)))
