"""Published versions of a series, as a reporting triangle."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bedside.errors import InputError
from bedside.tables.panel import Panel
from bedside.tables.periods import find_tick
from bedside.tables.reports import LONGEST_DELAY, Reports, check_size
from bedside.tables.timeline import DAY, Moments


def with_reports(panel: Panel, now: str | None, max_delay: int | None) -> Panel:
    """The panel as it stood at `now`, with the triangle that its versions make."""
    if (vintages := panel.vintages) is None or panel.timeline.unit in ("number", "second"):
        raise InputError("--as-of needs days, weeks or months in --time.")
    dates = vintages.dates
    if now is not None:
        dates = dates[dates < np.datetime64(DAY * (find_tick("day", now, "--now") + 1), "s")]
    if not dates.size:
        raise InputError(f"--now {now} is before the first version.")
    latest = panel.as_of(dates[-1])
    length = int(np.flatnonzero(~np.isnan(latest.by_series).all(axis=1)).max(initial=0)) + 1
    latest = latest.head(length)
    values = latest.by_series
    if np.any((values < 0) | (np.abs(values - np.rint(values)) > 0)) or panel.percent:
        raise InputError("A nowcast needs counts, not rates. Choose their column with --value.")

    moments = latest.timeline.moments()
    # Half a period's grace, since a weekly version may come a day or two late.
    grace = np.timedelta64(int(latest.timeline.days * DAY / 2), "s")
    closing = moments + (dates[-1] - moments[-1]) + grace
    version = np.searchsorted(dates, closing) - 1
    most = max_delay or min(LONGEST_DELAY, max(length // 2, 1), round(120 / latest.timeline.days))
    most = max(most, 1)
    check_size(length, most + 1, values.shape[1])
    known = np.full((length, most + 1, values.shape[1]), np.nan)
    for arrival in np.flatnonzero(np.diff(version, prepend=-1)).tolist():
        stood = panel.as_of(dates[version[arrival]]).by_series
        delays = np.arange(min(most, arrival) + 1)
        known[arrival - delays, delays] = stood[arrival - delays]
        # A period whose last delay had no version is settled by the next one.
        older = slice(0, max(arrival - most, 0))
        known[older, -1] = np.where(np.isnan(known[older, -1]), stood[older], known[older, -1])
    today = str(dates[-1].astype("datetime64[D]"))
    warnings = (*latest.warnings, *_belated(dates, moments[-1], latest.timeline.days))
    return replace(latest, warnings=warnings, reports=Reports(known, np.zeros_like(values), today))


def _belated(dates: Moments, last_period: np.datetime64, days: float) -> Iterator[str]:
    """One mistyped year would pass for today."""
    gaps = np.diff(dates) / np.timedelta64(1, "D")
    if gaps.size > 1 and dates[-2] >= last_period and gaps[-1] > 4 * max(days, gaps[:-1].max()):
        before, last = dates[-2:].astype("datetime64[D]")
        yield (
            f"The last version, {last}, comes {gaps[-1]:,.0f} days after the one before, so the "
            f"counts have had that long to settle. If that date is a slip, pass --now {before}."
        )
