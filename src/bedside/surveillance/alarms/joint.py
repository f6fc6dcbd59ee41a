"""Alarms from the pooled evidence of neighbouring sites and of a site's channels.

Each series gives a standardised residual. A group's statistic is the smoothed sum of its series'
residuals, over that sum's own past spread. The threshold is the level that the largest statistic
passed in a stated share of earlier periods, so it allows for every group that is looked at.
"""

import math
from bisect import bisect_left, insort
from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from bedside.arrays import Floats, Integers
from bedside.surveillance.alarms.baseline import (
    Bounds,
    Residuals,
    lagged,
    past_spread,
    ratio,
    residuals_need,
    rolling_mean,
)
from bedside.surveillance.fading import fading_sums

NAMED_ABOVE = 1.0
"""A series is behind its group's alarm if this many standard deviations above its baseline."""
CARRIED_SHARE = 0.6
RECENT_WEIGHT = 0.75
"""The baseline's own spread counts this much in a residual's, on a log scale."""
SITES_FOR_CONTRAST = 8
SITES_FOR_MEDIAN = 3
_GUARD = 2
_TRIM = 3
_ALARMS_REMEMBERED = 20
# An outbreak must not teach the method that outbreaks are usual.
_LARGEST_REMEMBERED = 4.0
LONGEST_CHANCE_RUN = 4


@dataclass(frozen=True)
class Groups:
    members: sparse.csr_array
    """Groups by series."""
    kinds: tuple[str, ...]
    """`series`, `site`, `neighbourhood` or `everywhere`."""
    centres: Integers
    """The site that each group is built around; -1 for everywhere."""


@dataclass(frozen=True)
class JointBounds(Bounds):
    z: Floats
    groups: Groups
    statistics: Floats
    """Periods by groups."""
    threshold: Floats


@dataclass(frozen=True)
class Joint:
    false_alarms: float
    baseline: int
    memory: int

    @classmethod
    def for_days(cls, days: float) -> "Joint":
        """The usual settings for periods of this length."""
        return cls(0.02, 21, 112) if days < 7 else cls(0.02, 13, 104)

    @property
    def history(self) -> int:
        return residuals_need(_GUARD) + 7 + math.ceil(1 / self.false_alarms) - 1

    def bounds(
        self, values: Floats, factors: Floats, sites: int, neighbours: Integers | None
    ) -> JointBounds:
        """Series are ordered by site, then channel."""
        groups = _groups(sites, values.shape[1] // sites, neighbours)
        residuals = Residuals.of(values, factors, self.baseline, _GUARD, self.memory, RECENT_WEIGHT)
        known = ~np.isnan(residuals.z)
        z = np.where(known, residuals.z, 0)
        centre, scatter, pull = _across_sites(residuals.z, sites, self.memory)
        contrast = known * (z - centre) / scatter

        members = groups.members.T
        local = np.array(groups.kinds) != "everywhere"
        sizes = np.sqrt(known @ members)

        def pooled(most: float) -> Floats:
            everywhere = z.clip(-most, most).sum(axis=1, keepdims=True)
            return ratio(np.where(local, contrast.clip(-most, most) @ members, everywhere), sizes)

        now, kept = pooled(np.inf), pooled(_LARGEST_REMEMBERED)
        smoothed = fading_sums(np.nan_to_num(kept), CARRIED_SHARE)
        steady = 1 / math.sqrt(1 - CARRIED_SHARE**2)
        spread = past_spread(np.where(sizes > 0, smoothed, np.nan), self.memory)
        spread = np.maximum(spread, steady)
        statistics = (now + CARRIED_SHARE * lagged(smoothed, 1)) / spread

        notable = (z > NAMED_ABOVE) @ members > 0
        strongest = np.fmax.reduce(np.where(notable, statistics, np.minimum(statistics, 0)), axis=1)
        threshold = _past_quantiles(strongest, self.false_alarms)

        # How far each series' residual is from tipping one of its groups over the threshold.
        shortfall = (threshold[:, None] - statistics) * spread * sizes
        by_series = groups.members.tocsc()
        starts, of_series = by_series.indptr[:-1], by_series.indices
        stretch = np.where(local[of_series], scatter.repeat(np.diff(by_series.indptr), axis=1), 1)
        nearest = np.fmin.reduceat(shortfall[:, of_series] * stretch, starts, axis=1)
        # A series that rises takes the sites' middle with it, until it is trimmed.
        trim = centre - _TRIM * scatter, centre + _TRIM * scatter
        nearest += pull * ((z + nearest).clip(*trim) - z.clip(*trim))
        evidence = np.fmax.reduceat(statistics[:, of_series], starts, axis=1)
        upper = residuals.value_at(np.maximum(residuals.z + nearest, NAMED_ABOVE))
        score = np.where(z > NAMED_ABOVE, evidence, 0 * residuals.z)
        return JointBounds(residuals.expected, upper, score, z, groups, statistics, threshold)


def _groups(sites: int, channels: int, neighbours: Integers | None) -> Groups:
    of_site = sparse.kron(sparse.eye_array(sites), np.ones((1, channels)), format="csr")
    parts = [("series", sparse.eye_array(sites * channels), np.arange(sites).repeat(channels))]
    if channels > 1:
        parts.append(("site", of_site, np.arange(sites)))
    if neighbours is not None and neighbours.size:
        links = sparse.csr_array((np.ones(len(neighbours)), neighbours.T), shape=(sites, sites))
        linked = np.unique(neighbours)
        around = (links + links.T + sparse.eye_array(sites)).tocsr()[linked]
        parts.append(("neighbourhood", around @ of_site, linked))
    if sites > 1:
        parts.append(
            ("everywhere", sparse.csr_array(np.ones((1, sites * channels))), np.array([-1]))
        )
    return Groups(
        sparse.vstack([members for _, members, _ in parts], format="csr"),
        tuple(kind for kind, _, centres in parts for _ in centres),
        np.concatenate([centres for _, _, centres in parts]),
    )


def _across_sites(z: Floats, sites: int, memory: int) -> list[Floats]:
    """Over sites, channel by channel: the middle, the scatter, and one site's pull on the first."""
    ordered = np.sort(z.reshape(len(z), sites, -1), axis=1)
    reports = np.sum(~np.isnan(ordered), axis=1, keepdims=True)
    low, middle, high = (
        np.take_along_axis(ordered, np.rint(share * (reports - 1)).astype(int), axis=1)
        for share in (ndtr(-1), 0.5, ndtr(1))
    )
    enough = reports >= SITES_FOR_CONTRAST
    scatter = np.maximum((high - low) / 2, 1)
    trimmed = np.clip(ordered, middle - _TRIM * scatter, middle + _TRIM * scatter)
    middle = np.nansum(trimmed, axis=1, keepdims=True) / np.maximum(reports, 1)
    middle = np.where(enough, middle, _shared_by_few(ordered, reports, memory))
    parts = middle, np.where(enough, scatter, 1), enough / np.maximum(reports, 1)
    return [np.tile(part[:, 0], sites) for part in parts]


def _shared_by_few(ordered: Floats, reports: Integers, memory: int) -> Floats:
    """The sites' median, as far as they have moved together.

    The median of a few unrelated sites is noise, and taking it out would only hide an outbreak.
    """
    middles = np.concatenate([(reports - 1) // 2, reports // 2], axis=1)
    median = np.take_along_axis(ordered, middles, axis=1).mean(axis=1, keepdims=True)
    kept = np.nan_to_num(ordered).clip(-_LARGEST_REMEMBERED, _LARGEST_REMEMBERED)
    squares = np.sum(kept**2, axis=1, keepdims=True)
    pairs = kept.sum(axis=1, keepdims=True) ** 2 - squares
    together = ratio(*(rolling_mean(x, memory, 1) for x in (pairs, (reports - 1) * squares)))
    correlation = np.nan_to_num(lagged(together, 1)).clip(0, 1)
    # The share of the variance of the sites' mean that is common to them.
    share = ratio(reports * correlation, 1 + (reports - 1) * correlation)
    return np.where(reports >= SITES_FOR_MEDIAN, share * median, 0)


def _past_quantiles(strongest: Floats, rate: float) -> Floats:
    """The level that a new value passes with chance `rate`, if it is like the recent ones."""
    thresholds = np.full(len(strongest), np.nan)
    recent: deque[float] = deque()
    ordered: list[float] = []
    run, passed = 0, math.nan
    for period, value in enumerate(strongest.tolist()):
        if rank := int(rate * (len(ordered) + 1) + 1e-9):
            thresholds[period] = max(ordered[-rank], NAMED_ABOVE)
        passed = passed if run else thresholds[period]
        run = run + 1 if value > passed else 0
        if run == LONGEST_CHANCE_RUN + 1:
            for _ in range(LONGEST_CHANCE_RUN):
                del ordered[bisect_left(ordered, recent.pop())]
        elif not math.isnan(value) and run <= LONGEST_CHANCE_RUN:
            recent.append(value)
            insort(ordered, value)
            if len(recent) > _ALARMS_REMEMBERED / rate:
                del ordered[bisect_left(ordered, recent.popleft())]
    return thresholds
