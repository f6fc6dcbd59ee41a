"""A list of cases, or of counts of reports, as a panel of series."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, counted, listing, shorten
from bedside.tables.breaks import respelt_sites
from bedside.tables.case_dates import (
    Calendar,
    CaseDates,
    at_period_ends,
    calendar_for,
    lone_last_date,
    read_case_dates,
)
from bedside.tables.case_doubts import doubts_of_counts, doubts_of_rows, late_start
from bedside.tables.cases import NO_SITE, CountedCases, Listing, first_line
from bedside.tables.neighbours import read_neighbours
from bedside.tables.panel import LONE_CHANNEL, Panel
from bedside.tables.periods import find_tick
from bedside.tables.reports import Reports, check_size, known_at, usual_max_delay
from bedside.tables.table import Table
from bedside.tables.timed_rows import read_sites
from bedside.tables.timeline import WEEKDAYS, Timeline
from bedside.tables.times import Dating


def read_line_list(
    table: Table, how: Listing, dating: Dating, neighbours: Table | None = None
) -> Panel:
    onset = read_case_dates(table, how.time, dating)
    calendar = calendar_for(onset, how.step, dating.weeks)
    report = None if how.reported is None else _report_dates(table, how, dating, onset, calendar)
    now, seen = _present(onset, report, calendar, how.now, dating)
    period = calendar.period(onset.ticks)
    if not (seen & onset.given).any():
        raise InputError(f"{table.origin.name} has no dated case by --now {how.now}.")
    first = int(period[seen & onset.given].min())
    length = int(calendar.period(np.array(now + 1))) - first
    timeline = replace(calendar.timeline(first, length), spelling=onset.spelling)
    if length < 1:
        raise InputError(
            f"The first {timeline.noun} is not over on {calendar.day_label(now)}. Pass --step day."
        )

    rows = table.take(seen)
    codes, sites = read_sites(rows, how.site, NO_SITE)
    check_size(length, 1, len(sites) * max(len(how.value), 1))
    period, dated = period[seen] - first, onset.given[seen]
    counts = _counts(rows, how)
    if how.cumulative and report is not None:
        counts = _rises(counts, report.ticks[seen], onset.ticks[seen], codes)
    cases = CountedCases(rows, counts, codes, (length, len(sites)))
    whole = dated & (period < length)
    said = list(_said_of_periods(cases, dated & ~whole, timeline, calendar.day_label(now)))
    if calendar.size == 7 and onset.step == "day" and dating.weeks is None:
        said.append(f"Weeks start on {WEEKDAYS[-1]}. --weeks iso starts them on Monday.")
    warnings = list(dict.fromkeys([*onset.warnings, *(report or onset).warnings]))
    warnings += [*doubts_of_rows(cases, how, onset.ticks[seen]), *respelt_sites(sites)]
    if onset.step == "day":
        warnings += late_start(cases, calendar, onset.ticks[seen], dated)
    if how.now is None:
        warnings += lone_last_date(table, how.reported or how.time[-1], report or onset)
    reports, unplaced = None, ~dated
    if report is None:
        values = cases.tally(whole, period)
    else:
        early = dated & report.given[seen] & _before(report, onset, calendar)[seen]
        timed = report.given[seen] & ~early
        arrival = np.searchsorted(_closing_days(calendar, first, length, now), report.ticks[seen])
        reports, late = _triangle(cases, whole, dated, timed, period, arrival, how.max_delay)
        reports = replace(reports, now=calendar.day_label(now))
        values = cases.tally(whole & ~late, period)
        unplaced &= ~timed
        said += _said_of_reports(cases, dated, timed, late, arrival - period, reports, timeline)
        warnings += _early_reports(table, how, onset, report, calendar, seen)
        warnings += _running_totals(reports, how)
    if unplaced.any():
        warnings.append(
            f"Left out for having no date in {listing(how.time)}: {cases.total(unplaced)} of "
            f"{round(counts.sum()):,}, the first on {first_line(rows, unplaced)}."
        )
    names = tuple(how.value) or ("cases",)
    sites, channels = (sites, names) if how.site else (names, (LONE_CHANNEL,))
    panel = Panel(
        timeline,
        sites,
        channels,
        values.reshape(length, len(sites), -1),
        None if neighbours is None else read_neighbours(neighbours, sites, []),
        warnings=tuple(warnings),
        left_out=tuple(said),
        reports=reports,
    )
    if how.value and report is None:
        doubts = doubts_of_counts(cases, how, panel, onset.ticks[seen], dated)
        panel = replace(panel, warnings=(*panel.warnings, *doubts))
    _refuse_negative(table, panel)
    table.note(
        f"{counted(round(values.sum()), 'case')} were counted by {timeline.noun}, from "
        f"{timeline.label(0)} to {timeline.label(length - 1)}. A {timeline.noun} without one is 0."
    )
    return panel


def _report_dates(
    table: Table, how: Listing, dating: Dating, onset: CaseDates, calendar: Calendar
) -> CaseDates:
    report = read_case_dates(table, [how.reported or ""], dating)
    if report.unit != onset.unit:
        raise InputError(
            f"{listing(how.time)} and {listing([how.reported])} must both hold dates, or both "
            "number the periods in the same way."
        )
    both = onset.given & report.given
    if both.any() and not np.ptp(report.ticks[both]) and np.unique(onset.ticks[both]).size > 7:
        raise InputError(
            f"{listing([how.reported])} is the same in every row, like the date of an export, so "
            "it shows no delays. --reported needs the date on which each case became known."
        )
    if 2 * np.sum(early := both & _before(report, onset, calendar)) > both.sum():
        raise InputError(
            f"{table.where(int(early.argmax()), how.reported)}: the report comes before "
            f"{listing(how.time)}, as it does in most rows. Swap --time and --reported."
        )
    return report


def _present(
    onset: CaseDates, report: CaseDates | None, calendar: Calendar, now: str | None, dating: Dating
) -> tuple[int, Flags]:
    """The last day that is known, and the rows that were known by then."""
    latest = report or onset
    last = int(latest.ticks[latest.given].max())
    today = last if now is None else find_tick(onset.unit, now, "--now", dating.weeks)
    begun = onset.given & (calendar.period(onset.ticks) <= calendar.period(np.array(today)))
    if onset.step == "day":
        begun &= onset.ticks <= today
    if report is None:
        seen = begun | ~onset.given
    else:
        # A case without a date of report is in the file, but may not have been there earlier.
        seen = np.where(report.given, report.ticks <= today, today >= last)
    if today > last + max(365, last - int(latest.ticks[latest.given].min())):
        raise InputError(f"--now {now} is long after the last date, {calendar.day_label(last)}.")
    named_periods = onset.step != "day" and latest.step == onset.step
    if report is not None and named_periods:
        days = np.concatenate([onset.ticks[onset.given], report.ticks[report.given]])
        named_periods = calendar.size != 7 or not np.ptp(days % 7)
    if named_periods and (report is not None or now is None):
        today = int(calendar.end(calendar.period(np.array(today))))
    return today, seen & (begun | ~onset.given)


def _closing_days(calendar: Calendar, first: int, length: int, now: int) -> Integers:
    """For each period, the day that is as long after its end as today is after the latest's.

    Earlier weeks are then seen as of today's weekday, and a part of a week of reports is never
    compared with a whole one.
    """
    ends = calendar.end(first + np.arange(length + 1))
    return np.minimum(ends[:-1] + now - ends[-2], ends[1:] - 1)


def _before(report: CaseDates, onset: CaseDates, calendar: Calendar) -> Flags:
    if onset.step != "day" or report.step != "day":
        return at_period_ends(report, calendar).ticks < at_period_ends(onset, calendar).ticks
    return report.ticks < onset.ticks


def _counts(table: Table, how: Listing) -> Floats:
    if not how.value:
        return np.ones((table.rows, 1))
    counts = table.matrix(how.value)
    if how.empty_is_zero and not how.cumulative:
        counts = np.nan_to_num(counts)
    if (odd := (counts != np.rint(counts)) | (np.abs(counts) > 1e12)).any():
        row, column = map(int, np.argwhere(odd)[0])
        fault = f": {counts[row, column]:g} is not a count of cases. Correct it."
        if np.isnan(counts[row, column]):
            fault = " has no count. Fill it in, or pass --gaps zero if there were no cases."
        raise InputError(f"{table.where(row, how.value[column])}{fault}")
    return counts


def _rises(totals: Floats, report: Integers, onset: Integers, site: Integers) -> Floats:
    """From each date's count so far to the new reports."""
    order = np.lexsort((report, onset, site))
    follows = (np.diff(onset[order]) == 0) & (np.diff(site[order]) == 0)
    rises = totals.copy()
    rises[order[1:][follows]] -= totals[order[:-1][follows]]
    return rises


def _triangle(
    cases: CountedCases,
    whole: Flags,
    dated: Flags,
    timed: Flags,
    period: Integers,
    arrival: Integers,
    most: int | None,
) -> tuple[Reports, Flags]:
    """The reports, and the rows that came too late to count."""
    length, used = cases.shape[0], whole & timed
    delay = np.maximum(arrival - period, 0)
    most = most or usual_max_delay(delay[used], cases.counts[used].sum(axis=1))
    check_size(length, most + 1, cases.shape[1] * cases.counts.shape[1])
    late = used & (delay > most)
    new = cases.tally(used & ~late, period * (most + 1) + delay, most + 1)
    known = known_at(new.reshape(length, most + 1, -1).cumsum(axis=1), length - 1, length)
    undated = np.maximum(cases.tally(~dated & timed, arrival), 0)
    if (newest := dated & timed & (arrival == length - 1)).any():
        # Some of the latest belong to the period that is not over.
        undated[-1] = np.rint(undated[-1] * whole[newest].mean())
    return Reports(known, undated, ""), late


def _said_of_periods(
    cases: CountedCases, open_: Flags, timeline: Timeline, now: str
) -> Iterator[str]:
    if open_.any():
        yield (
            f"The {timeline.noun} of {timeline.label(len(timeline))} was not over on {now}, so it "
            f"is left out, with its {cases.total(open_)}. --now says when the list was closed."
        )


def _said_of_reports(
    cases: CountedCases,
    dated: Flags,
    timed: Flags,
    late: Flags,
    delay: Integers,
    reports: Reports,
    timeline: Timeline,
) -> Iterator[str]:
    if (only_reported := timed & ~dated).any():
        yield (
            f"With only a date of report: {cases.total(only_reported)}. The estimates share them "
            f"out over the {timeline.noun}s before, by the delays of the others."
        )
    if (untimed := dated & ~timed).any():
        yield f"Counted, though without a usable date of report: {cases.total(untimed)}."
    if cases.counts[late].any():
        slowest = late & (delay == delay[late].max())
        yield (
            f"Left out for being reported over {counted(reports.max_delay, timeline.noun)} late: "
            f"{cases.total(late)}. The longest delay is {delay[late].max():,}, on "
            f"{first_line(cases.table, slowest)}. --max-delay sets the limit."
        )


def _early_reports(
    table: Table, how: Listing, onset: CaseDates, report: CaseDates, calendar: Calendar, seen: Flags
) -> Iterator[str]:
    early = onset.given & report.given & _before(report, onset, calendar)
    early &= report.ticks <= report.ticks[seen].max()
    if early.any():
        row, *others = map(int, np.flatnonzero(early))
        lines = ", ".join(str(table.line(other)) for other in others[:6])
        more = f" So do {len(others):,} more ({lines}{', …' * (len(others) > 6)})." * bool(others)
        reported, own = (calendar.day_label(dates.ticks[row]) for dates in (report, onset))
        yield (
            f"{table.where(row, how.reported)}: the report of {reported} "
            f"comes before the case's own date, {own}.{more} Such "
            "a case is counted on its own date, unless that is still to come, and its delay is "
            "not used. Correct it."
        )


def _running_totals(reports: Reports, how: Listing) -> Iterator[str]:
    if not how.value or how.cumulative or reports.max_delay < 2:
        return
    changes = np.diff(reports.known, n=2, axis=1)[np.diff(reports.known, axis=1)[:, :-1] > 0]
    changes = changes[~np.isnan(changes)]
    if changes.size >= 20 and np.mean(changes >= 0) > 0.9:
        yield (
            f"{listing(how.value)} hardly ever falls from one report to the next, but was taken "
            "as new reports. If it holds each date's count so far, pass --cumulative."
        )


def _refuse_negative(table: Table, panel: Panel) -> None:
    if (negative := panel.by_series < 0).any():
        period, series = map(int, np.argwhere(negative)[0])
        raise InputError(
            f'{table.origin.name}: the counts of "{shorten(panel.series_names[series])}" for '
            f"{panel.timeline.label(period)} add up to {panel.by_series[period, series]:g}. A "
            "correction cannot take away more than was reported. Correct it."
        )
