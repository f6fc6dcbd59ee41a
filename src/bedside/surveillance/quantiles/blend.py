"""The default forecaster of quantiles: networks that learn from all the series at hand.

Their examples are the user's series, any related ones, and simulated epidemics, which stand in for
the waves that a short history lacks. Half of the networks see the calendar, and they are believed
as far as the past repeats from year to year.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from bedside.arrays import Floats
from bedside.parallel import generator
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles.cycles import coming_factors, seasonality, year_shares
from bedside.surveillance.quantiles.distribution import LEVELS, pooled
from bedside.surveillance.quantiles.network import Examples, Networks, train
from bedside.surveillance.quantiles.task import Task
from bedside.surveillance.quantiles.terms import CALENDAR_TERMS, POWER, SiteHistory, describe, faded
from bedside.surveillance.quantiles.trend import trend_quantiles
from bedside.surveillance.quantiles.units import without_corrections
from bedside.surveillance.quantiles.waves import simulated_waves
from bedside.tables.timeline import Timeline

NETWORKS, WORLDS, _CALM_SHARE = 4, 96, 1 / 6
_SIMULATION_COUNTS_AS = 200
"""Strides of the user's own history."""
_FEWEST_REPORTS, _MOST_STRIDES, _MOST_ROWS = 4, 1500, 100_000
_MOST_NOWCASTS, _FEWEST_NOWCASTS, _MOST_DESCRIBED = 25, 5, 300_000
_UNKNOWN_SEASONALITY = 0.35
_ROWS_FOR_CORRELATION = 4000


@dataclass(frozen=True)
class Blend:
    task: Task
    networks: Networks
    calendar: float
    """The weight of the networks that see the calendar."""
    correlation: Floats
    """Of the errors at different horizons."""

    def __call__(self, known: Known, rng: np.random.Generator) -> Floats:
        task, learnt = self.task, self._learnt(known)
        reported = known.values >= 0
        usable = reported[-1] & (reported.sum(axis=0) >= _FEWEST_REPORTS * task.stride)
        if task.cycle == 1 and usable.all():
            return learnt
        # Single days and months hold small counts, whose noise the filters describe better.
        carried = trend_quantiles(task, known, rng)
        both = learnt if task.cycle == 1 else ((learnt**POWER + carried**POWER) / 2) ** (1 / POWER)
        return np.where(usable[:, None], both, carried)

    def _learnt(self, known: Known) -> Floats:
        task, periods = self.task, len(known.values)
        most = np.clip(_MOST_DESCRIBED // known.values.size, _FEWEST_NOWCASTS, _MOST_NOWCASTS)
        versions = known.versions(most)[:, -_MOST_STRIDES * task.stride :]
        groups = np.concatenate([_by_channel(each, task.channels) for each in versions], axis=1)
        history = SiteHistory.of(groups, task.cycle, task.stride)
        year = _year(task.timeline, periods, len(groups))
        terms, _ = describe(history, np.array([len(groups) - 1]), year, related=False)
        changes = self.changes(terms.reshape(-1, terms.shape[-1]), LEVELS)
        values = history.values(changes.reshape(*groups.shape[1:], *changes.shape[1:]))
        values = values.reshape(len(versions), task.channels, *values.shape[1:])
        values = values.transpose(0, 3, 2, 1, 4).reshape(
            len(versions), task.horizon, -1, len(LEVELS)
        )
        factors = coming_factors(without_corrections(known.values), task.cycle, task.horizon)
        return pooled(values) * factors[..., None]

    def changes(self, terms: Floats, levels: Floats) -> Floats:
        weights = np.resize([self.calendar, 1 - self.calendar], NETWORKS)
        return np.average(self.networks.quantiles(terms, levels), axis=0, weights=weights)


def blend(task: Task, past: Floats, rng: np.random.Generator) -> Blend:
    own = _examples(task, _by_channel(past, task.channels), task.timeline, related=False)
    related = [
        _examples(task, panel.values.swapaxes(1, 2), panel.timeline, related=True)
        for panel in task.related
    ]
    weeks = float(np.clip(np.nan_to_num(task.timeline.days / 7), 1, 4.4)) / task.stride
    simulated, blur = _simulated(WORLDS, weeks, task.stride, task.horizon)
    parts = [own, _joined(related, own.weights.sum())] if related else [own]
    examples = _joined([*parts, simulated])
    seen = np.ones((NETWORKS, len(blur)), bool)
    seen[1::2, -CALENDAR_TERMS:] = False
    networks = train(examples, blur, seen, rng)
    fitted = Blend(task, networks, _calendar_weight(task, past), np.eye(task.horizon))
    return replace(fitted, correlation=_correlation(fitted, examples, rng))


def _by_channel(values: Floats, channels: int) -> Floats:
    return values.reshape(len(values), -1, channels).swapaxes(1, 2)


def _year(timeline: Timeline, periods: int, kept: int) -> Floats | None:
    return year_shares(timeline, periods)[-kept:] if timeline.dated else None


def _examples(task: Task, values: Floats, timeline: Timeline, related: bool) -> Examples:
    history = SiteHistory.of(values[-_MOST_STRIDES * task.stride :], task.cycle, task.stride)
    year = _year(timeline, len(values), len(history.even))
    every = -(-history.even.size // _MOST_ROWS)
    # Origins that all fell on one weekday would teach only that day's view.
    every += every > 1 and task.stride > 1 and every % task.stride == 0
    return _rows(history, every, task.horizon, year, related)[0]


def _rows(
    history: SiteHistory, every: int, horizon: int, year: Floats | None, related: bool
) -> tuple[Examples, Floats]:
    """The weights sum to the number of strides that they cover. Busy periods weigh more."""
    origins = np.arange(len(history.even) - 1, -1, -every)
    (terms, blur), outcomes = (
        describe(history, origins, year, related),
        history.outcomes(origins, horizon),
    )
    reported = ~np.isnan(history.even)
    used = (reported & (reported.cumsum(axis=0) >= _FEWEST_REPORTS * history.stride))[origins]
    used &= ~np.isnan(outcomes).all(axis=-1)
    size = faded(history.carried, history.stride)[origins] / history.carried.mean(axis=0)
    weights, strides = size[used] ** POWER, used.any(axis=(1, 2)).sum() * every / history.stride
    return Examples(terms[used], outcomes[used], weights * strides / max(weights.sum(), 1e-9)), blur


def _joined(parts: list[Examples], total: float | None = None) -> Examples:
    terms, outcomes, weights = (
        np.concatenate(each) for each in zip(*map(_fields, parts), strict=True)
    )
    return Examples(
        terms, outcomes, weights if total is None else weights * total / max(weights.sum(), 1e-9)
    )


def _fields(examples: Examples) -> tuple[Floats, ...]:
    return examples.terms, examples.outcomes, examples.weights


@lru_cache(maxsize=2)
def _simulated(count: int, weeks: float, stride: int, horizon: int) -> tuple[Examples, Floats]:
    """Always the same worlds, and how far to jitter each term."""
    calm = np.arange(count) >= round(count * (1 - _CALM_SHARE))
    worlds = (
        simulated_waves(weeks, each, generator(0, at))[:, None] for at, each in enumerate(calm)
    )
    parts = [
        _rows(SiteHistory.of(each, 1, stride), stride, horizon, None, False) for each in worlds
    ]
    return _joined([examples for examples, _ in parts], _SIMULATION_COUNTS_AS), parts[0][1]


def _calendar_weight(task: Task, past: Floats) -> float:
    def regularity(values: Floats, timeline: Timeline) -> float:
        found = seasonality(
            values, year_shares(timeline, len(values)), task.stride, timeline.per_year
        )
        return _UNKNOWN_SEASONALITY if np.isnan(found) else found

    if not task.timeline.dated:
        return 0.0
    own = regularity(past, task.timeline)
    others = max((regularity(each.by_series, each.timeline) for each in task.related), default=own)
    return float(np.clip(((own + others) / 2 - 0.2) / 0.6, 0, 0.85))


def _correlation(fitted: Blend, examples: Examples, rng: np.random.Generator) -> Floats:
    chances = examples.weights * ~np.isnan(examples.outcomes).any(axis=1)
    rows = rng.choice(len(chances), _ROWS_FOR_CORRELATION, p=chances / chances.sum())
    low, middle, high = np.moveaxis(
        fitted.changes(examples.terms[rows], np.array([0.2, 0.5, 0.8])), -1, 0
    )
    scores = ndtri(
        rankdata((examples.outcomes[rows] - middle) / (high - low), axis=0) / (len(rows) + 1)
    )
    return np.atleast_2d(np.corrcoef(scores.T))
