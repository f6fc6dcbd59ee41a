"""Alarms on counts that are still being reported."""

from collections.abc import Callable

import numpy as np

from bedside.arrays import Floats
from bedside.commands.completed import Completed
from bedside.parallel import seeded_map
from bedside.surveillance.alarms.baseline import Bounds

SURE = 0.9
DRAWS = 200
_MOSTLY_IN = 0.9

Test = Callable[[Floats, int], Bounds]
"""From periods by series, and the first period of interest."""


def late_bounds(test: Test, completed: Completed, jobs: int) -> tuple[Floats, Floats]:
    """For the open periods: bounds for the nowcast's median, and the chances of an alarm.

    The median passes its bound just when `SURE` of the completed series pass theirs.
    """
    shared, label = (test, completed), "Testing nowcasts"
    margins = np.array(
        seeded_map(_margins, shared, range(DRAWS), seed=0, jobs=jobs, label=label, threads=True)
    )
    untested = np.isnan(margins)
    _gather(margins[:, -watched_periods(completed) :])
    ordered = np.sort(np.where(untested, np.fmin(np.fmin.reduce(margins), 0), margins), axis=0)
    upper = completed.middle.by_series[-completed.open_periods :] - ordered[-round(SURE * DRAWS)]
    return np.where(untested.mean(axis=0) > 0.5, np.nan, upper), (margins > 0).mean(axis=0)


def _gather(margins: Floats) -> None:
    """Where no one period is sure, the likeliest takes the alarms of them all.

    It may be certain that a rise raises an alarm, and not on which day.
    """
    passing = np.sum(margins > 0, axis=0)
    sure, anywhere = round(SURE * DRAWS), np.fmax.reduce(margins, axis=1)
    series = np.flatnonzero((passing.max(axis=0) < sure) & (np.sum(anywhere > 0, axis=0) >= sure))
    margins[:, passing.argmax(axis=0)[series], series] = anywhere[:, series]


def _margins(shared: tuple[Test, Completed], draw: int, _: np.random.Generator) -> Floats:
    test, completed = shared
    values = completed.values(draw)
    first = len(values) - completed.open_periods
    return (values - test(values, first).upper)[first:]


def watched_periods(completed: Completed) -> int:
    """An alarm stays current until most of its period is in, since it may not show before."""
    mostly_in = np.append(completed.shares[::-1].mean(axis=1) >= _MOSTLY_IN, True)
    return min(int(mostly_in.argmax()) + 1, len(completed.panel.timeline))
