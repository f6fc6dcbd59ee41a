"""What was known at each origin of a backtest, and what turned out to be so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.parallel import generator, seeded_map
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.nowcast.completion import Completion, cycle_of
from bedside.surveillance.nowcast.spread import Nowcaster
from bedside.tables.panel import Panel

REVISED_CYCLES = 2
"""With versions, this many of the latest periods, or weeks of daily data, may be corrected."""
NEARLY_COMPLETE = 0.95
_DRAWS, _WARM_UP = 200, 3
_REVISIONS_HALF_LIFE = 13
# A site's own record of revisions counts as much as all sites' after this many versions.
_VERSIONS_TO_TRUST = 3
_Dates = dict[int, np.datetime64 | None]


@dataclass(frozen=True)
class Known:
    values: Floats
    """Periods by series, up to the origin. The latest are at their best estimate."""
    nowcasts: Floats
    """Draws by the latest periods by series. Without dates of report: one draw of no periods."""

    @classmethod
    def exactly(cls, values: Floats) -> "Known":
        return cls(values, np.empty((1, 0, values.shape[1])))

    @classmethod
    def drawn(cls, so_far: Floats, draws: Floats) -> "Known":
        middle = np.quantile(draws, 0.5, axis=0, method="inverted_cdf")
        return cls(np.concatenate([so_far[: len(so_far) - len(middle)], middle]), draws)

    def versions(self, most: int) -> Floats:
        """Draws by periods by series: whole histories, spread evenly from low ends to high."""
        count = min(most, len(self.nowcasts))
        order = np.argsort(np.nansum(self.nowcasts, axis=(1, 2)), kind="stable")
        chosen = self.nowcasts[order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]]
        whole = np.repeat(self.values[None], count, axis=0)
        whole[:, len(self.values) - chosen.shape[1] :] = chosen
        return whole


def possible_origins(panel: Panel) -> _Dates:
    """Every period; or with vintages, each one's last period and the date that first showed it."""
    if panel.reports is not None:
        return dict.fromkeys(_nowcaster(panel).origins[_WARM_UP:].tolist())
    if (vintages := panel.vintages) is None:
        return dict.fromkeys(range(len(panel.timeline)))
    reported = ~np.isnan(vintages.values).all(axis=1)
    reach = np.full(len(vintages.dates), -1)
    np.maximum.at(reach, vintages.version[reported], vintages.cell[reported] // len(panel.sites))
    periods, first = np.unique(np.maximum.accumulate(reach), return_index=True)
    if panel.timeline.days >= 1:
        # Sites that upload at different hours make one version.
        days = vintages.dates.astype("datetime64[D]")
        first = np.searchsorted(days, days[first], side="right") - 1
    return {int(p): vintages.dates[i] for p, i in zip(periods, first, strict=True) if p >= 0}


def settled_periods(today: Completion) -> int:
    """How many periods, from the first, are so nearly complete that a forecast can be scored."""
    unsettled = np.flatnonzero(today.shares.mean(axis=1) < NEARLY_COMPLETE)
    return len(today.so_far) - (today.open_periods - int(unsettled[0]) if unsettled.size else 0)


def as_known(
    panel: Panel, origins: Sequence[int], seed: int, jobs: int, correct: bool = True
) -> dict[int, Known]:
    """With `correct`, first reports among vintages are scaled as earlier ones were revised."""
    if panel.reports is not None:
        caster, label = _nowcaster(panel), "Nowcasting the past"
        caster.learn_past(origins, jobs)
        made = seeded_map(
            _nowcast, (caster, seed), origins, seed=seed, jobs=jobs, label=label, threads=True
        )
        return dict(zip(origins, made, strict=True))
    if panel.vintages is None:
        return {origin: Known.exactly(panel.by_series[: origin + 1]) for origin in origins}
    dates = possible_origins(panel)
    versions = _corrected(panel, dates) if correct else _versions(panel, dates)
    return {origin: Known.exactly(values) for origin, values in versions if origin in origins}


def _nowcaster(panel: Panel) -> Nowcaster:
    assert panel.reports is not None
    return Nowcaster(panel.reports.known, cycle_of(panel))


def _nowcast(shared: tuple[Nowcaster, int], origin: int, _: np.random.Generator) -> Known:
    caster, seed = shared
    # Each origin has its own stream, whichever others are asked for.
    periods, rng = np.arange(origin + 1), generator(seed, origin)
    so_far = caster.known[periods, np.minimum(origin - periods, caster.known.shape[1] - 1)]
    to_come = caster.pending(origin)[1].draw(_DRAWS, rng, together=True)[:, ::-1]
    return Known.drawn(so_far, (so_far[-to_come.shape[1] :] + to_come).clip(0))


def _versions(panel: Panel, dates: _Dates) -> Iterator[tuple[int, Floats]]:
    for origin, date in dates.items():
        latest = origin == len(panel.timeline) - 1
        yield (
            origin,
            (panel if date is None or latest else panel.as_of(date)).by_series[: origin + 1],
        )


def _corrected(panel: Panel, dates: _Dates) -> Iterator[tuple[int, Floats]]:
    revised = REVISED_CYCLES * cycle_of(panel)
    first_reports: dict[int, Floats] = {}
    for origin, values in _versions(panel, dates):
        corrected = values.copy()
        if first_reports and (date := dates[origin]) is not None:
            last = max(first_reports)
            if (late := np.isnan(first_reports[last][-1])).any():
                # A site that publishes on a later day has made its first report by now.
                stood = panel.as_of(date - np.timedelta64(1, "D")).by_series[: last + 1]
                late &= ~np.isnan(stood[-1])
                first_reports[last][:, late] = stood[-revised:, late]
        if first_reports:
            weights = 0.5 ** (_ages(first_reports, origin) / _REVISIONS_HALF_LIFE / cycle_of(panel))
            corrected[-revised:] *= _revision(first_reports, weights, values)
        yield origin, np.where(holds_counts(values)[-1], np.rint(corrected), corrected)
        if len(values) >= revised:
            first_reports[origin] = values[-revised:].copy()


def _ages(first_reports: dict[int, Floats], origin: int) -> Integers:
    return origin - np.array(list(first_reports))


def _revision(first_reports: dict[int, Floats], weights: Floats, values: Floats) -> Floats:
    first = np.array(list(first_reports.values()))
    since = np.array([values[: origin + 1][-first.shape[1] :] for origin in first_reports])
    weighted = weights[:, None, None] + 0 * (first + since)
    first, since = (np.nansum(part * weighted, axis=0) for part in (first, since))
    own = np.divide(since, first, out=np.ones_like(first), where=first > 0).clip(0.5, 2)
    trust = weights.sum() / (weights.sum() + _VERSIONS_TO_TRUST)
    return trust * own + (1 - trust) * np.median(own, axis=1, keepdims=True)
