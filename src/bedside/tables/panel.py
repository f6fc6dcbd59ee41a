"""Many series on one timeline, as every surveillance method takes them."""

from dataclasses import dataclass, field, replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import listing
from bedside.tables.reports import Reports
from bedside.tables.timeline import Moments, Timeline

LONE_CHANNEL = "value"
GAPS_ADVICE = "If an empty cell or an absent row means no cases, pass --gaps zero."


@dataclass(frozen=True)
class Vintages:
    """Every version of every value, in the order of publication."""

    dates: Moments
    """The distinct as-of dates, ascending."""
    version: Integers
    """For each entry, its place in `dates`; ascending."""
    cell: Integers
    """For each entry, `period * sites + site`."""
    values: Floats
    """Entries by channels."""


@dataclass(frozen=True)
class Panel:
    timeline: Timeline
    sites: tuple[str, ...]
    channels: tuple[str, ...]
    values: Floats
    """Periods by sites by channels. NaN is a gap or a non-report. With vintages, the latest."""
    neighbours: Integers | None = None
    """Pairs of site numbers, each once and the smaller first; None without a neighbours file."""
    vintages: Vintages | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = ()
    percent: bool = False
    """Whether the file's cells had a % sign, and so were divided by 100."""
    left_out: tuple[str, ...] = ()
    """Sentences for the summary, naming what a guess left out and the option that restores it."""
    unread: tuple[str, ...] = ()
    """Columns that may be series, but could not be read as numbers."""
    suppressed: Floats | None = field(default=None, repr=False)
    """Like `values`: the most that a count such as <5 can be, and NaN where it is exact."""
    may_omit_zeros: bool = False
    """Whether the file holds counts with gaps, and not one zero."""
    reports: Reports | None = field(default=None, repr=False)
    """When the counts were reported, if the file says. The latest `values` are then incomplete."""

    @property
    def by_series(self) -> Floats:
        """Periods by series, ordered by site and then channel."""
        return self.values.reshape(len(self.values), -1)

    @property
    def series_names(self) -> list[str]:
        return [self.series_name(*at) for at in np.ndindex(self.values.shape[1:])]

    @property
    def due(self) -> Flags:
        """The periods in which a report is expected: not a weekday on which none ever comes."""
        if self.timeline.days != 1:
            return np.ones(len(self.timeline), bool)
        weekdays = self.timeline.weekdays()
        return np.isin(weekdays, weekdays[~np.isnan(self.by_series).all(axis=1)])

    @property
    def gaps_advice(self) -> str:
        """What to add to a complaint of too few reports."""
        return f" {GAPS_ADVICE}" if self.may_omit_zeros else ""

    def listed(self, series: Flags) -> str:
        """Some of the series, quoted for a message."""
        marked = np.argwhere(series.reshape(len(self.sites), -1))
        return listing(self.series_name(site, channel) for site, channel in marked)

    def head(self, length: int) -> "Panel":
        """The first `length` periods."""
        hidden = None if self.suppressed is None else self.suppressed[:length]
        timeline = self.timeline.head(length)
        values = self.values[:length]
        return replace(self, timeline=timeline, values=values, suppressed=hidden, reports=None)

    def as_of(self, moment: np.datetime64) -> "Panel":
        """The values as they stood at `moment`, on the same timeline; NaN where not yet known."""
        if (vintages := self.vintages) is None:
            return self
        published = np.searchsorted(vintages.dates, moment, side="right")
        known = np.searchsorted(vintages.version, published)
        latest = np.full(len(self.timeline) * len(self.sites), -1)
        entries = np.flatnonzero(vintages.cell[:known] < latest.size)
        np.maximum.at(latest, vintages.cell[entries], entries)
        values = np.where(latest[:, None] >= 0, vintages.values[latest], np.nan)
        return replace(self, values=values.reshape(self.values.shape), vintages=None)

    def series_name(self, site: int, channel: int) -> str:
        """A series as a sentence would name it."""
        if len(self.channels) == 1:
            return self.sites[site]
        if len(self.sites) == 1:
            return self.channels[channel]
        return f"{self.sites[site]}, {self.channels[channel]}"
