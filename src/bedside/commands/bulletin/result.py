"""What `bulletin` finds."""

from dataclasses import dataclass

from bedside.arrays import Floats, Integers
from bedside.commands.completed import Completed
from bedside.commands.detect import result as detection
from bedside.commands.detect.result import Alarm, DetectionStudy
from bedside.commands.growth.study import GrowthStudy, Trend
from bedside.metrics.estimate import Estimate
from bedside.studies.study import Study
from bedside.tables.regions import Regions
from bedside.unrecorded import Unrecorded

RAISED, LIKELY, EARLIER, NONE, UNTESTED = "raised", "likely", "earlier", "none", "untested"


@dataclass(frozen=True)
class Standing(Trend):
    """One series. Counts are summed over the bulletin's `periods`, and rates averaged."""

    alarm: str
    """`likely` once the reports are in; `earlier` in these periods, but no longer current."""
    rising: bool
    """Growing; or unclear, but in keeping with clear growth over twice the window."""
    attention: bool
    reported: float
    count: Estimate
    """With late reports, the nowcast. Otherwise it has no interval."""
    before: Estimate
    outlook: Estimate


@dataclass(frozen=True)
class Situation:
    """What could be said of some series on one day."""

    growth: GrowthStudy
    longer_window: int
    detection: DetectionStudy | None
    ahead: Floats
    """The median and the interval's ends, by periods ahead by series."""
    standings: tuple[Standing, ...]

    @property
    def completed(self) -> Completed:
        return self.growth.completed


@dataclass(frozen=True)
class Change:
    site: str
    channel: str
    kind: str
    """alarm, trend, or revision of the earlier count."""
    before: str | float
    now: str | float


@dataclass(frozen=True, kw_only=True)
class BulletinStudy(Study):
    now: str
    latest: str
    label: str
    """The latest period as the file would write it."""
    periods: int
    attention: tuple[str, ...]
    """The most pressing first."""
    sites: tuple[Standing, ...]
    overall: Standing | None
    """The site that is the total of the others, or else their sum."""
    alarms: tuple[Alarm, ...]
    untested: tuple[str, ...]
    changes: tuple[Change, ...] | None
    """None if there was too little to go by a week before."""
    situation: Unrecorded[Situation]
    summed: Unrecorded[Situation | None]
    ranking: Unrecorded[Integers]
    regions: Unrecorded[Regions | None]


def exit_status(result: BulletinStudy) -> int:
    tested = result.situation.detection
    return detection.NOTHING_TESTED if tested is None else detection.exit_status(tested)
