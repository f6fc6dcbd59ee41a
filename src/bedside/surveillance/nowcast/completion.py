"""Draws of the counts that will be known once the reports are in."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.surveillance.fading import fading_sums
from bedside.surveillance.nowcast.delays import by_arrival
from bedside.surveillance.nowcast.spread import Nowcaster
from bedside.tables.panel import Panel
from bedside.tables.reports import Reports

MOST_DRAWS, FEWEST_DRAWS = 4000, 400
_MOST_DRAWN_VALUES = 4_000_000
_KEPT_EACH_PERIOD = 0.75


@dataclass(frozen=True)
class Completion:
    """The open periods are the latest, which may still change. They run from the oldest."""

    so_far: Floats
    """All periods by series, with a share of the cases that have only a date of report."""
    draws: Floats
    """Draws by open periods by series. A draw is one path: its errors go together."""
    expected: Floats
    """Open periods by series, as are the `shares` that should be in by now."""
    shares: Floats
    delay_shares: Floats
    """Delays by series: the share that is in by each, for a period of the latest week."""

    @property
    def open_periods(self) -> int:
        return self.draws.shape[1]

    def values(self, draw: int) -> Floats:
        """All periods by series."""
        return self.with_latest(self.draws[draw])

    def latest_paths(self, periods: int) -> Floats:
        """Draws by the last `periods` by series; NaN before the series began."""
        settled = self.so_far[: len(self.so_far) - self.open_periods][-periods:]
        settled = np.pad(settled, ((periods, 0), (0, 0)), constant_values=np.nan)[-periods:]
        repeated = np.broadcast_to(settled, (len(self.draws), *settled.shape))
        return np.hstack([repeated, self.draws[:, -periods:]])[:, -periods:]

    def with_latest(self, latest: Floats) -> Floats:
        return np.concatenate([self.so_far[: len(self.so_far) - len(latest)], latest])


def cycle_of(panel: Panel) -> int:
    return 7 if panel.timeline.days == 1 else 1


def complete(panel: Panel, rng: np.random.Generator, model: str, window: int | None) -> Completion:
    reports, reported, cycle = panel.reports, panel.by_series, cycle_of(panel)
    assert reports is not None
    backwards = _backward_delays(reports)
    shared_out = _shared_out(reports, backwards)
    caster = Nowcaster(reports.known + shared_out, cycle, model, window)
    projection, pending = caster.pending(len(reported) - 1)
    lags = np.arange(len(projection.doubt))
    count = np.clip(_MOST_DRAWN_VALUES // projection.doubt.size, FEWEST_DRAWS, MOST_DRAWS)
    by_lag = reported[::-1][lags] + pending.draw(count, rng, together=True)
    for age in lags[reports.undated[::-1][lags].any(axis=1)]:
        cases = reports.undated[-1 - age].astype(int)
        placed = rng.multinomial(cases, backwards[-1 - age], (count, cases.size))
        by_lag[:, age:] += placed.swapaxes(1, 2)[:, : len(lags) - age]
    undated = shared_out[:, -1]
    expected = (reported + undated)[::-1][lags] + pending.mean[0] - pending.mean[1]
    return Completion(
        reported + np.diff(np.rint(undated.cumsum(axis=0)), axis=0, prepend=0),
        by_lag[:, ::-1].clip(0),
        expected[::-1],
        projection.shares[lags, lags][::-1],
        projection.shares[:cycle].mean(axis=0),
    )


def _backward_delays(reports: Reports) -> Floats:
    """Periods of report by delays: how long before it began the dated cases reported about then."""
    arrivals = by_arrival(reports.known).clip(0).sum(axis=2)
    before, after = (fading_sums(each, _KEPT_EACH_PERIOD) for each in (arrivals, arrivals[::-1]))
    nearby = before + after[::-1]
    possible = np.arange(arrivals.shape[1]) <= np.arange(len(arrivals))[:, None]
    weights = (nearby - arrivals).clip(1e-9) * possible
    return weights / weights.sum(axis=1, keepdims=True)


def _shared_out(reports: Reports, backwards: Floats) -> Floats:
    """The triangle of the cases that have only a date of report."""
    new = np.zeros_like(reports.known)
    for delay in range(min(new.shape[:2])):
        new[: len(new) - delay, delay] = (reports.undated * backwards[:, delay, None])[delay:]
    return new.cumsum(axis=1)
