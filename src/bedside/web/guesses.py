"""What a file seems to be, and what each form should start with.

Guesses are only ever shown in a form, where they can be changed before anything runs.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from bedside.commands.declaration import Guess, Shape
from bedside.commands.define.reading import seems_published
from bedside.studies.preview import Column, Preview
from bedside.tables import Table
from bedside.tables.roles.follow_up import holds_dates, words_of
from bedside.tables.roles.series import calendar_unit, column_of_values, period_columns

Guesses = dict[Guess, list[str]]

_OUTCOME = r"outcome|event|died|death|dead|mortal|diagnos|label|target"
_STATUS = r"^(((vital|os|pfs|fu|event) ?)?status|event)$"
_EVENT = r"^(dead|died|death|deceased|poor|bad|case|ill|sick|malignant|positive|relapsed?)$"
_ENDPOINT = r"death|died|dead|event|recur|relaps|progress|stat(us)?$"
_NO_EVENT = r"^(0|alive|censor\w*|none)$"
_RISK = r"risk|prob|pred|score|model|^p\b"
_TREATMENT = r"treat|therap|\b(trt|tx|rx|arm|drug|exposed|exposure|intervention)\b"
_VERSION = r"\bas ?of\b|issue|version|vintage|publi|release"
_REPORT = r"report|notif|receiv|melde"
_ONSET = r"onset|symptom|specimen|erkrank"
_COUNT = r"^(new )?(n|counts?|cases|value|confirm|freq|anzahl)$"
_PLACE = r"site|region|locat|district|county|state|area|fips|zip|code|ward|hospital|\bid\b|group"
_STATE = r"state|status|occupan|stage|label|class"
_PERIOD_NUMBER = r"^(day|week|month|year|period|time|t)$"
_CLOCK = r"\d:\d\d"
# Fewer leave a forecast too little to be tested on.
_FEWEST_PERIODS = 120
_MOST_SITE_COLUMNS_TRIED = 8
_LEAST_FILLED = 0.25
_WORDS_IN_FREE_TEXT = 5
_TIMES_AS_COMMON = 10


def with_guesses(table: Table, preview: Preview) -> Preview:
    shape, patients = _of_patients(table, preview)
    series_shape, series = _of_series(table, preview.columns, shape == "patients")
    shape = shape if shape == "risks" else series_shape or shape
    guesses: dict[str, list[str]] = {
        kind: names for kind, names in (patients | series).items() if names
    }
    return replace(preview, shape=shape, guesses=guesses)


def _named(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.search(pattern, words_of(name))]


def _that_seem(columns: Iterable[Column], *kinds: str) -> list[str]:
    return [column.name for column in columns if column.seems in kinds]


def _of_patients(table: Table, preview: Preview) -> tuple[Shape, Guesses]:
    columns = {column.name: column for column in preview.columns}
    if seems_published(table):
        return "terms", {}
    paired = _that_seem(preview.columns, "two values") + _that_seem(preview.columns, "yes or no")
    lengths = [name for name in preview.follow_up if columns[name].range]
    # With competing events, a status has more than two values.
    status = _named(_STATUS, (name for name in columns if columns[name].labels and lengths))
    risks = _that_seem(preview.columns, "risks")
    guesses: Guesses = {
        "risks": _named(_RISK, risks) or risks,
        "text": [name for name in columns if _is_free_text(table, columns[name])],
    }
    last = [name for name in paired if name == table.names[-1]]
    likely = status or _named(_OUTCOME, paired) or last
    if not (outcomes := likely or _that_seem(preview.columns, "yes or no")):
        return "table", guesses
    outcome = columns[outcomes[-1]]
    guesses["outcome"] = [outcome.name]
    guesses["treatment"] = _named(_TREATMENT, (n for n in paired if n != outcome.name))[:1]
    if outcome.seems != "yes or no":
        guesses["event"] = _event(table, outcome)
    if status:
        length = (_named(r"^time$", lengths) or lengths)[0]
        guesses["follow-up"], guesses["horizon"] = [length], _horizon(table, length)
        others = [name for name in lengths if name != length]
        guesses["other follow-up"] = others + _other_endpoints(table, outcome.name, paired)
    are_risks = _named(_RISK, risks) or 3 * len(risks) >= len(columns)
    return "risks" if are_risks else "patients" if likely else "table", guesses


def _is_free_text(table: Table, column: Column) -> bool:
    if column.seems not in ("text", "identifier") or column.range:
        return False
    spaces = table.text(column.name).drop_nulls().head(200).str.count_matches(" ")
    return bool(np.median(spaces.to_numpy()) >= _WORDS_IN_FREE_TEXT)


def _event(table: Table, outcome: Column) -> list[str]:
    """The higher code, or a word such as dead; else the rarer of two, or the commonest event."""
    found = table.categories(outcome.name)
    if len(found.labels) == 2 and outcome.range:
        return [found.labels[-1]]
    counts = np.bincount(found.codes[found.codes >= 0], minlength=len(found.labels))
    ranked = [found.labels[at] for at in np.argsort(counts, kind="stable")]
    events = [label for label in ranked if not _named(_NO_EVENT, [label])]
    return (_named(_EVENT, events) or (events if len(ranked) == 2 else events[::-1]))[:1]


def _other_endpoints(table: Table, status: str, paired: list[str]) -> list[str]:
    """Columns named for an event that censored patients hardly had: as features they would leak."""
    found = table.categories(status)
    censored = np.isin(found.codes, list(map(found.labels.index, _named(_NO_EVENT, found.labels))))
    if censored.all() or not censored.any():
        return []

    def follows_status(name: str) -> bool:
        codes = table.categories(name).codes
        return any(
            np.mean(has[~censored]) > _TIMES_AS_COMMON * np.mean(has[censored])
            for has in (codes == 0, codes == 1)
        )

    return [name for name in _named(_ENDPOINT, paired) if name != status and follows_status(name)]


def _horizon(table: Table, length: str) -> list[str]:
    """A round time by which half of the patients were still followed."""
    middle = float(np.nanmedian(table.numbers(length)))
    if not middle > 0:
        return []
    unit = 10 ** np.floor(np.log10(middle))
    return [f"{unit * (middle // unit):g}"]


def _of_series(
    table: Table, columns: tuple[Column, ...], has_outcome: bool
) -> tuple[Shape | None, Guesses]:
    if periods := period_columns(table):
        return _by_length(len(periods)), {}
    dates = [
        column.name
        for column in columns
        if column.seems == "dates" or (column.range and holds_dates(table, column.name))
    ]
    versions = _named(_VERSION, dates)[:1] if len(dates) > 1 else []
    reported = _named(_REPORT, dates)[:1] if len(dates) > 1 and not versions else []
    dated = [name for name in dates if name not in (*versions, *reported)]
    time = (_named(_ONSET, dated) or dated)[:1] or _calendar(table, columns)
    if not time:
        return None, {}
    time += _clock(table, columns, time)
    others = [column for column in columns if column.name not in (*dates, *time)]
    numbers = [column.name for column in others if column.range]
    site = _site(table, others, time, [*versions, *reported]) if numbers else None
    if versions and site is not None and _distinct(table, [*time, *site]) == table.rows:
        versions = []  # Each value has one version alone.
    counts = _named(_COUNT, numbers)[:1]
    guesses: Guesses = {"time": time, "reported": reported, "versions": versions}
    if site is None or (reported and not counts) or (_named(_ONSET, time) and has_outcome):
        if counts or not dates:
            return None, guesses | {"value": counts}
        are_cases = _named(f"{_ONSET}|{_REPORT}", dates) or not numbers
        if has_outcome and not (reported and _named(_ONSET, time)):
            are_cases = False
        shape: Shape = "late reports" if reported else "cases"
        return shape if are_cases else None, guesses | {"cases": ["on"]}
    numbers = [name for name in numbers if name not in site]
    value = (
        counts if reported else list(filter(None, [column_of_values(table, numbers, bool(site))]))
    )
    states = [each.name for each in others if each.distinct > 1 and each.labels]
    states = [name for name in states if name not in site]
    guesses |= {"site": site, "value": value, "state": (_named(_STATE, states) or states)[-1:]}
    if reported:
        return "late reports", guesses
    if guesses["state"] and _is_within_days(table, time):
        return "signals", guesses
    # Admissions that happen to fall on different days are still patients.
    described = any(each.seems == "identifier" or not each.range for each in others)
    if has_outcome and described and not site:
        return None, guesses
    return _by_length(_distinct(table, time)), guesses


def _by_length(periods: int) -> Shape:
    return "series" if periods >= _FEWEST_PERIODS else "short series"


def _distinct(table: Table, names: list[str]) -> int:
    return pl.DataFrame({str(at): table.text(name) for at, name in enumerate(names)}).n_unique()


def _calendar(table: Table, columns: tuple[Column, ...]) -> list[str]:
    """A year with a week or month; or a column that numbers the periods and skips none."""
    units = {calendar_unit(words_of(column.name)): column.name for column in reversed(columns)}
    if "year" in units and (part := units.get("week") or units.get("month")):
        return [units["year"], part]
    for column in columns:
        if column.range and _named(_PERIOD_NUMBER, [column.name]) and not column.missing:
            low, high = column.range
            if column.distinct == high - low + 1 > 2 and table.rows % column.distinct == 0:
                return [column.name]
    return []


def _has_clock(table: Table, name: str) -> bool:
    return bool(table.text(name).drop_nulls().head(50).str.contains(_CLOCK).all())


def _clock(table: Table, columns: tuple[Column, ...], time: list[str]) -> list[str]:
    if len(time) > 1 or _has_clock(table, time[0]):
        return []
    named = _named(r"^(time|hour|clock)$", (each.name for each in columns if each.distinct))
    return [name for name in named if _has_clock(table, name)][:1]


def _is_within_days(table: Table, time: list[str]) -> bool:
    return table.text(time[-1]).str.extract(r"(\d\d?:\d\d)").drop_nulls().n_unique() > 1


def _site(
    table: Table, others: list[Column], time: list[str], published: list[str]
) -> list[str] | None:
    """The fewest columns that give each row a place of its own; None if there are none."""
    if _distinct(table, [*time, *published]) == table.rows:
        return []
    possible = [
        column
        for column in others
        if 1 < column.distinct <= table.rows / 2
        and (not column.range or _named(_PLACE, [column.name]))
    ]
    # A name reads better in a report than a code does.
    possible.sort(key=lambda each: (bool(each.range), not _named(r"\bname\b", [each.name])))
    names, periods = (
        [each.name for each in possible[:_MOST_SITE_COLUMNS_TRIED]],
        _distinct(table, time),
    )
    for site in map(list, (*combinations(names, 1), *combinations(names, 2))):
        is_filled = table.rows >= _LEAST_FILLED * periods * _distinct(table, site)
        if is_filled and _distinct(table, [*time, *published, *site]) == table.rows:
            return site
    return None
