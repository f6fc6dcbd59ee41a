"""What `detect` finds."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.commands.completed import Completed
from bedside.commands.detect.late import watched_periods
from bedside.commands.detect.settings import Method
from bedside.studies.study import Study
from bedside.tables.panel import Panel
from bedside.unrecorded import Unrecorded

ALARM_RAISED, NOTHING_TESTED = 3, 4


@dataclass(frozen=True)
class Alarm:
    site: str
    channel: str
    observed: float
    expected: float
    upper: float
    excess: float
    """Observed minus expected."""
    periods_running: int
    time: str
    """The latest period or, with late reports, one of those that are still coming in."""
    reported: float
    """So far. With late reports, `observed` is the nowcast's median."""
    probability: float
    """That the complete count passes its bound; or, if only that is sure, that some day's does."""


@dataclass(frozen=True)
class AlarmCluster:
    """A group of series whose pooled evidence passed `joint`'s threshold."""

    time: str
    kind: str
    centre: str | None
    statistic: float
    threshold: float
    sites: tuple[str, ...]
    channels: tuple[str, ...]


@dataclass(frozen=True)
class Chance:
    rate: float
    """Of an alarm without an outbreak: for each series and period, or with `joint` each period."""
    expected_alarms: float
    """In the latest period."""
    past_alarms_per_period: float
    past_share_with_alarm: float


@dataclass(frozen=True, kw_only=True)
class DetectionStudy(Study):
    method: str
    settings: Method
    weekdays: bool
    latest: str
    """The last period with a report. `tested`, `alarms`, `clusters` and `silent` are about it."""
    watched_from: str
    """The first period whose alarm is still current: `latest`, unless reports come late."""
    series: int
    tested: int
    alarms: tuple[Alarm, ...]
    """Ranked by excess."""
    clusters: tuple[AlarmCluster, ...]
    silent: tuple[str, ...]
    """The series without a report."""
    untested: tuple[str, ...]
    """Every series that was not tested, whatever the reason, and columns that may be series."""
    chance: Chance
    total_tests: int
    total_alarms: int
    panel: Unrecorded[Panel]
    """With late reports, its values are the nowcast's medians."""
    completed: Unrecorded[Completed]
    probabilities: Unrecorded[Floats]
    first: Unrecorded[int]
    """The first period that is reported on."""
    expected: Unrecorded[Floats]
    """This and the next two are periods by series, ordered by site and then channel."""
    upper: Unrecorded[Floats]
    raised: Unrecorded[Flags]
    ranking: Unrecorded[Integers]
    """Every series: those in alarm first, then by how recently they were."""
    all_clusters: Unrecorded[tuple[AlarmCluster, ...]]

    def name_of(self, series: int) -> str:
        return self.panel.series_name(*divmod(int(series), len(self.panel.channels)))


def near_misses(study: DetectionStudy) -> Flags:
    """The series without an alarm whose complete count is more likely than not to raise one."""
    recent = slice(-watched_periods(study.completed), None)
    likely = (study.probabilities[recent] > 0.5) & ~np.isnan(study.upper[recent])
    return np.greater(likely.any(axis=0), study.raised[recent].any(axis=0))


def exit_status(result: DetectionStudy) -> int:
    # Farrington's method makes no test where cases are too few for an alarm, which is all clear.
    quiet = result.method == "farrington" and len(result.silent) < result.series
    return ALARM_RAISED if result.alarms else 0 if result.tested or quiet else NOTHING_TESTED
