"""Series that add up all the cases so far. Arrays are periods by series, with NaN for gaps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import counted
from bedside.tables.panel import Panel
from bedside.tables.plausible import Where
from bedside.tables.roles.follow_up import words_of

_FEWEST_RISES = 10
_SHORT_RISE = 30
_TOTAL_NAME = re.compile(r"\b(?:cum|cumul\w*|kumul\w*|acumul\w*|total\w*|ytd|to date)\b")


def totals_warning(panel: Panel) -> Iterator[str]:
    if (totals := look_like_totals(panel.by_series, panel.series_names)).any():
        mixed = "" if totals.all() else ", with --value to choose them if other columns are not"
        yield (
            f"The values of {panel.listed(totals)} look like running totals, since they hardly "
            "ever fall, but were taken as each period's own. If they are totals, pass "
            f"--cumulative{mixed}."
        )


def as_new_counts(panel: Panel, gaps_are_zero: bool, where: Where) -> Panel:
    counts, restarts, shared = _new_counts(panel.by_series, gaps_are_zero)
    noun, warnings = panel.timeline.noun, []
    if (falls := counts < 0).any():
        period, series = np.argwhere(falls)[-1]
        warnings.append(
            f"{where(period, series)}: the running total falls, which makes a negative count and "
            f"distorts the baseline after it. That happens {counted(int(falls.sum()), 'time')}, in "
            f"{panel.listed(falls.sum(axis=0) > 0)}. Correct the totals, or leave out "
            "--cumulative if they are none."
        )
    if restarts.any():
        period, series = np.argwhere(restarts)[-1]
        warnings.append(
            f"{where(period, series)}: the running total was taken to start again from 0, as at a "
            f"new year. That happens {counted(int(restarts.sum()), 'time')}."
        )
    if shared.any():
        warnings.append(
            f"After {counted(int(shared.sum()), 'gap')} in the totals, the count is the average "
            f"for a {noun} since the total before, which can hide a jump."
        )
    values = counts.reshape(panel.values.shape)
    return replace(panel, values=values, suppressed=None, warnings=tuple(warnings))


def look_like_totals(values: Floats, names: Sequence[str]) -> Flags:
    """Which series keep rising, apart from a rare correction or a new year's start."""
    before = _previous(values)[0]
    restarts = (values < before / 4).sum(axis=0)
    rises, falls = (values > before).sum(axis=0), (values < before).sum(axis=0) - restarts
    # The start of an outbreak never falls either, but it multiplies where a total adds.
    halfway = np.fmax.reduce(values[: len(values) // 2 + 1], axis=0)
    outbreak = (rises < _SHORT_RISE) & (np.fmax.reduce(values, axis=0) > 3 * halfway)
    unnamed = (rises >= _FEWEST_RISES) & ~outbreak
    named = (rises >= 6) & [bool(_TOTAL_NAME.search(words_of(name))) for name in names]
    return (unnamed | named) & (25 * falls <= rises) & (8 * restarts <= rises)


def _new_counts(totals: Floats, gaps_are_zero: bool) -> tuple[Floats, Flags, Flags]:
    """Each period's own count; where a total started again; and where a rise spans a gap.

    A first total has no count, since it may hold any number of earlier cases.
    """
    before, periods = _previous(totals)
    after = _previous(totals[::-1])[0][::-1]
    # A total that drops for one period and comes back was a slip, and no new start.
    restarts = (totals < before / 4) & ~(after >= before)
    counts = np.where(restarts, totals, totals - before)
    if gaps_are_zero:
        counts[np.isnan(totals) & ~np.isnan(before)] = 0
        return counts, restarts, np.zeros_like(restarts)
    shared = np.where(counts % 1 == 0, np.rint(counts / periods), counts / periods)
    return shared, restarts, (periods > 1) & ~np.isnan(counts)


def _previous(values: Floats) -> tuple[Floats, Integers]:
    """The last value reported before each period, and how many periods before."""
    period = np.arange(len(values))[:, None]
    last = np.maximum.accumulate(np.where(np.isnan(values), 0, period), axis=0)
    before, periods = np.full_like(values, np.nan), np.ones(values.shape, np.int64)
    before[1:] = np.take_along_axis(values, last[:-1], axis=0)
    periods[1:] = period[1:] - last[:-1]
    return before, periods
