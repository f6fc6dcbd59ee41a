"""How a model's earlier nowcasts fared, each made from the reports that were in at the time."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Estimate
from bedside.parallel import generator, seeded_map
from bedside.surveillance.blocks import block_means
from bedside.surveillance.nowcast.spread import TESTED_LAGS, Nowcaster
from bedside.surveillance.quantiles.distribution import QUANTILES, covered, weighted_interval_scores

MOST_ORIGINS = 42
_FEWEST_SETTLED, _WARM_UP = 14, 3
_DRAWS = 400


@dataclass(frozen=True)
class NowcastScores:
    nowcasts: int
    wis: Estimate
    coverage_50: Estimate
    coverage_95: Estimate


@dataclass(frozen=True)
class EarlierCounts:
    """Origins by lags by series; NaN where unknown."""

    origins: Integers
    reported: Floats
    later: Floats
    settled: bool
    """Whether `later` is the final count, or only the one that is known today."""


def earlier_counts(caster: Nowcaster) -> EarlierCounts:
    """The latest origins whose counts are final; in a young outbreak, all before today."""
    known, origins = caster.known, caster.origins[_WARM_UP:]
    today, most = len(known) - 1, known.shape[1] - 1
    final = origins[origins <= today - most]
    settled = final.size >= _FEWEST_SETTLED
    origins = (final if settled else origins[origins < today])[-MOST_ORIGINS:]
    lags = np.arange(min(most, TESTED_LAGS))
    periods = origins[:, None] - lags
    exists = np.where(periods >= 0, 0, np.nan)[..., None]
    reported = known[periods.clip(0), lags] + exists
    later = known[periods.clip(0), np.minimum(today - periods, most)] + 0 * reported
    return EarlierCounts(origins, reported, later, settled)


def earlier_nowcasts(caster: Nowcaster, counts: EarlierCounts, seed: int, jobs: int) -> Floats:
    """Origins by lags by series by quantiles, of the counts that are `later`."""
    origins = counts.origins.tolist()
    caster.learn_past(origins, jobs)
    changes = seeded_map(
        _changes, (caster, seed), origins, seed=seed, jobs=jobs, label="Backtesting", threads=True
    )
    shape = (*counts.reported.shape, len(QUANTILES))
    return (counts.reported[..., None] + np.reshape(changes, shape)).clip(0)


def _changes(shared: tuple[Nowcaster, int], origin: int, _: np.random.Generator) -> Floats:
    caster, seed = shared
    pending = caster.tested(origin, len(caster.known) - 1)
    return quantiles_of(pending.draw(_DRAWS, generator(seed, origin)))


def quantiles_of(draws: Floats) -> Floats:
    """The first axis gives way to a last one, of the hubs' quantiles."""
    ranks = np.ceil(QUANTILES * len(draws) - 1e-9).astype(int) - 1
    return np.moveaxis(np.sort(draws, axis=0)[ranks], 0, -1)


def scored(quantiles: Floats, later: Floats, cycle: int, seed: int) -> NowcastScores:
    """The first axis is origins. A week of them stays together in the intervals."""
    wis = weighted_interval_scores(quantiles, later)
    held = [covered(quantiles, later, share) + 0 * wis for share in (0.5, 0.95)]
    losses = np.stack([wis, *held], axis=-1).reshape(len(later), -1, 3)
    counts = (~np.isnan(losses)).sum(axis=1).astype(float)
    means = block_means(np.nansum(losses, axis=1), counts, cycle - 1, seed)
    return NowcastScores(int(counts[:, 0].sum()), *means)
