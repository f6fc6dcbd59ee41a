"""Changes in how a series was reported, which would pass for changes in what it counts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.errors import counted, listing
from bedside.tables.panel import Panel
from bedside.tables.roles.follow_up import words_of

_BEFORE, _BUSY = 8, 10
"""The periods that show what is usual, and a count that does not fall to 0 by chance."""
_FEWEST_ZEROS, _FEWEST_COPIES, _FEWEST_WEEKS = 3, 5, 4
_OTHER_SCALE = 20
_SMOOTHED = re.compile(
    r"\b(?:smoothed|ma ?7|(?:rolling|moving)(?:$| ?\d+| (?:sum|total|rate|cases))"
    r"|(?:rolling|moving|\d+ ?d(?:ays?)?) (?:avg|av|average|mean|ma))\b"
)


def at_the_end(panel: Panel) -> Iterator[str]:
    """Latest values that were filled in, and not counted."""
    values, timeline = panel.by_series, panel.timeline
    if start := _drop_to_zero(np.nansum(np.abs(values), axis=1)):
        yield (
            f"Every value is 0 in the last {counted(len(values) - start, timeline.noun)}, from "
            f"{timeline.label(start)}, after a total of {np.nansum(values[start - 1]):g}. If those "
            "are not yet reported, this result is too reassuring: delete their rows."
        )
        return
    if timeline.days < 1:
        return  # Sensors do stand still, and switch off.
    still = (values[-_FEWEST_ZEROS:] == values[-1]).all(axis=0)
    stopped = still & (values[-1] == 0) & (np.fmax.reduce(values, axis=0) >= _BUSY)
    frozen = still & (values[-1] >= _BUSY)
    fractional = (values[-1] % 1 > 0) & (values[-1] < np.fmin.reduce(values[:_BEFORE], axis=0))
    for suspects, start_of, what, doubt in (
        (stopped, _drop_to_zero, "drop abruptly to 0", "If reports ended, leave those cells empty"),
        (frozen, _first_copy, "stop changing", "If they were copied down, leave those cells empty"),
        (fractional, _drop_in_scale, "are far smaller", "If the unit changed, convert them"),
    ):
        starts = np.zeros(len(suspects), int)
        starts[suspects] = [start_of(series) for series in values.T[suspects]]
        if starts.any():
            yield (
                f"The values of {panel.listed(starts > 0)} {what} from "
                f"{timeline.label(int(starts[starts > 0].min()))} on, and were used as they "
                f"stand. {doubt}."
            )


def daily_and_weekly(panel: Panel) -> Iterator[str]:
    """A week's total among daily counts looks like an outbreak, and the reverse like a fall."""
    if panel.timeline.days != 1 or len(panel.timeline) < 7 * (_FEWEST_WEEKS + 1):
        return
    reported = ~np.isnan(panel.by_series)
    # A byte overflows in a long series, which leaves its difference over a week right.
    so_far = np.cumsum(reported, axis=0, dtype=np.uint8)
    in_week = so_far[7:] - so_far[:-7]
    alone = reported[7:] & reported[:-7] & (in_week == 1)
    span = len(alone) - 7 * (_FEWEST_WEEKS - 1)
    weekly = np.all([alone[7 * week :][:span] for week in range(_FEWEST_WEEKS)], axis=0)
    if (both := weekly.any(axis=0) & (in_week >= 5).any(axis=0)).any():
        start = panel.timeline.label(int(weekly[:, both].any(axis=1).argmax()))
        yield (
            f"The values of {panel.listed(both)} are daily in part, and weekly from {start} for "
            f"{_FEWEST_WEEKS} weeks or more. Each was taken as one day's. If some are a week's "
            "total, --line-list --step week with --value adds them all up by week."
        )


def year_apart(panel: Panel) -> Iterator[str]:
    """A slip in the year of the last row moves the present, and leaves it without a baseline."""
    reported = np.flatnonzero(~np.isnan(panel.by_series).all(axis=1))
    gaps = np.diff(reported)
    if gaps.size < _BEFORE or (place := int(gaps.argmax())) < gaps.size - 3:
        return
    if gaps[place] >= max(0.9 * panel.timeline.per_year, 6 * np.sort(gaps)[-2]):
        before, after = panel.timeline.labels(reported[place : place + 2])
        yield f"The dates jump from {before} to {after}, near their end. Check the year."


def false_trends(panel: Panel, window: int) -> Iterator[str]:
    """What makes a steady series seem to grow or fall."""
    names = panel.series_names
    if (smooth := np.array([bool(_SMOOTHED.search(words_of(name))) for name in names])).any():
        yield (
            f"By name, the values of {panel.listed(smooth)} are moving averages or sums. These "
            "hide chance variation, so the intervals of their growth are too narrow. Give each "
            f"{panel.timeline.noun}'s own count."
        )
    if window < 14 or len(panel.timeline) < window:
        return
    second, most = np.sort(np.nan_to_num(panel.by_series[-window:]), axis=0)[-2:]
    if (lone := (most >= 50) & (most > 5 * second)).any():
        yield (
            f"The growth of {panel.listed(lone)} rests on one {panel.timeline.noun} that has over "
            "five times as many as any other. If that is a backlog of reports, the trend is not "
            "that of cases."
        )


def respelt_sites(sites: Sequence[str], reported: Flags | None = None) -> Iterator[str]:
    """`reported` is periods by sites. Two sites that report side by side are two."""
    first: dict[str, int] = {}
    twins = []
    for place, site in enumerate(sites):
        other = first.setdefault(_bare_name(site), place)
        if other != place and (reported is None or not reported[:, [other, place]].all(1).any()):
            twins.append(listing([sites[other], site]))
    if twins:
        more = f" So were {counted(len(twins) - 1, 'more such pair')}." * (len(twins) > 1)
        yield f"{twins[0]} were taken as two sites.{more} If they are one, spell them alike."


def _bare_name(site: str) -> str:
    """Without accents or leading zeros; and without punctuation, unless it is a range or code."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", site)).casefold()
    return re.sub(
        r"(?<![\d.,])0+(?=\d)" if re.search(r"\d", plain) else r"[\s.,'’_]|-\b", "", plain
    )


def _last_run(values: Floats) -> int:
    """The period from which the values are all the same."""
    return int(np.flatnonzero(values != values[-1]).max(initial=-1)) + 1


def _drop_to_zero(values: Floats) -> int:
    """The first of the final zeros, or 0. Nights and holidays will have had such runs before."""
    start = _last_run(values)
    before, zeros = values[:start][-_BEFORE:], len(values) - start
    if values[-1] or zeros < _FEWEST_ZEROS or not (start and before.min() >= _BUSY):
        return 0
    others = np.flatnonzero(values[:start])
    return 0 if np.any((np.diff(others) > zeros) & (values[others[:-1]] >= _BUSY)) else start


def _first_copy(values: Floats) -> int:
    """The first period that only repeats the one before, to the end; or 0."""
    start = _last_run(values) + 1
    if start <= _BEFORE or len(values) - start < _FEWEST_COPIES - 1:
        return 0
    # Counts vary by about their square root. A moving average varies less, and may stand still.
    usual_change = np.median(np.abs(np.diff(values[start - _BEFORE : start])))
    return start if usual_change >= max(3, np.sqrt(values[-1]) / 2) else 0


def _drop_in_scale(values: Floats) -> int:
    """As from percentages to shares: every later value is a small part of every earlier one."""
    lowest, highest = np.fmin.accumulate(values), np.fmax.accumulate(values[::-1])[::-1]
    drops = (lowest[:-1] > _OTHER_SCALE * highest[1:]) & (highest[1:] > 0)
    drops[: _BEFORE - 1] = False
    return int(drops.argmax()) + 1 if drops.any() else 0
