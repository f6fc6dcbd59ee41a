"""Hub forecasts from many origins, each from the data as they stood then."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.parallel import generator, seeded_map
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.backtest import possible_origins
from bedside.surveillance.hub.model import FORECASTERS
from bedside.surveillance.hub.targets import (
    CATEGORIES,
    QUANTILES,
    category_edges,
    change_limits,
)
from bedside.tables.panel import Panel

REVISED_WEEKS = 2
# A site's own record of revisions counts as much as all sites' after this many versions.
_VERSIONS_TO_TRUST = 3


@dataclass(frozen=True)
class Forecasts:
    """Origins by horizons by sites, by categories or by quantiles; NaN where there is none."""

    categories: Floats
    quantiles: Floats

    @classmethod
    def empty(cls, *shape: int) -> "Forecasts":
        return cls(*(np.full((*shape, len(ids)), np.nan) for ids in (CATEGORIES, QUANTILES)))


@dataclass(frozen=True)
class _Rolling:
    season: Floats
    known: dict[int, Floats]
    populations: Floats | None
    horizon: int
    seed: int


def rolling_forecasts(
    panel: Panel,
    blocks: Sequence[Integers],
    populations: Floats | None,
    horizon: int,
    seed: int,
    jobs: int,
) -> dict[str, Forecasts]:
    """By model. Each is fitted at the first origin of each block."""
    known = as_known(panel, np.concatenate(blocks).tolist())
    job = _Rolling(panel.timeline.season(), known, populations, horizon, seed)
    parts = seeded_map(_block, job, blocks, seed=seed, jobs=jobs, label="Backtesting")
    return {
        name: Forecasts(
            np.concatenate([part[name].categories for part in parts]),
            np.concatenate([part[name].quantiles for part in parts]),
        )
        for name in FORECASTERS
    }


def as_known(panel: Panel, origins: list[int]) -> dict[int, Floats]:
    """Weeks by sites up to each origin, the newest scaled as earlier versions' were revised."""
    if panel.vintages is None:
        return {origin: panel.values[: origin + 1, :, 0] for origin in origins}
    known: dict[int, Floats] = {}
    first_reports: dict[int, Floats] = {}
    for origin, date in possible_origins(panel).items():
        latest = origin == len(panel.timeline) - 1
        values = (panel if date is None or latest else panel.as_of(date)).values[: origin + 1, :, 0]
        if origin in origins:
            known[origin] = values.copy()
            if first_reports:
                known[origin][-REVISED_WEEKS:] *= _revision(first_reports, values)
            if holds_counts(values).all():
                known[origin] = np.rint(known[origin])
        if origin >= REVISED_WEEKS - 1:
            first_reports[origin] = values[-REVISED_WEEKS:].copy()
    return known


def _revision(first_reports: dict[int, Floats], values: Floats) -> Floats:
    first = np.array(list(first_reports.values()))
    since = np.array([values[origin + 1 - REVISED_WEEKS : origin + 1] for origin in first_reports])
    first, since = (np.nansum(part + 0 * (first + since), axis=0) for part in (first, since))
    own = np.divide(since, first, out=np.ones_like(first), where=first > 0).clip(0.5, 2)
    trust = len(first_reports) / (len(first_reports) + _VERSIONS_TO_TRUST)
    return trust * own + (1 - trust) * np.median(own, axis=1, keepdims=True)


def _block(job: _Rolling, origins: Integers, _: np.random.Generator) -> dict[str, Forecasts]:
    past, made = job.known[origins[0]], {}
    for name, train in FORECASTERS.items():
        made[name] = found = Forecasts.empty(len(origins), job.horizon, past.shape[1])
        for ahead in range(1, job.horizon + 1):
            # Streams go by week, so that no forecast depends on which other blocks there are.
            seed = int(generator(job.seed, len(past), ahead).integers(2**31))
            if (forecast := train(past, job.season[: len(past)], ahead, seed)) is None:
                continue
            for row, origin in enumerate(origins):
                values = job.known[origin]
                distribution = forecast(values, job.season[: origin + 1])
                found.quantiles[row, ahead - 1] = distribution.quantiles(QUANTILES)
                if job.populations is not None:
                    edges = category_edges(change_limits(job.populations, ahead))
                    below = distribution.below(values[-1][:, None] + edges)
                    found.categories[row, ahead - 1] = np.diff(below, prepend=0, append=1)
    return made
