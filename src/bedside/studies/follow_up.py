"""Follow-up that an analysis overlooks, and columns that give it away."""

from collections.abc import Collection, Iterator

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, listing, shorten
from bedside.fitted.features import Features
from bedside.studies import checks
from bedside.studies.checks import Concern
from bedside.studies.study import GraveWarning
from bedside.tables import Table, looks_like_follow_up_time
from bedside.tables.roles.follow_up import follow_up_dates

_MOST_COLUMNS = 2000
_MOST_ROWS = 20_000
_FEWEST_ROWS = 30
_MOST_STATUSES = 6
_RESTATING_CORRELATION = 0.9


def possible_follow_up(
    table: Table, taken: Collection[str], classes: Floats
) -> tuple[list[str], list[str]]:
    """The times that may censor the outcome or, in a table without any times, the dates."""
    names = [name for name in table.names if name not in taken]
    if len(names) > _MOST_COLUMNS:
        names = [*names[: _MOST_COLUMNS // 2], *names[-_MOST_COLUMNS // 2 :]]
    times = [name for name in names if looks_like_follow_up_time(table, name)]
    open_ended = [name for name in times if _may_censor(table, name, classes, names)]
    return open_ended, [] if times else follow_up_dates(table, names)


def overlooked_follow_up(table: Table, taken: Collection[str], classes: Floats) -> Iterator[str]:
    """For an outcome that is read as classes, numbered from 0 and NaN where they are missing."""
    open_ended, dates = possible_follow_up(table, taken, classes)
    if open_ended:
        named = [name for name in open_ended if name.lower() == "time"] or open_ended
        verb = "looks" if len(open_ended) == 1 else "look"
        finding, option = f"{listing(open_ended)} {verb} like a follow-up time", named[:1]
    elif dates:
        finding, option = f"{listing(dates)} may be the dates of follow-up", [dates[0], dates[-1]]
    else:
        return
    typed = ",".join(map(shorten, option))
    yield GraveWarning(
        f"{finding}, but --time was not given, so censoring is not handled: patients who were "
        "followed only briefly count as never having the event, and what follows may point the "
        f"wrong way. Pass --time {listing([typed]) if ' ' in typed else typed} with --horizon, "
        "unless every outcome is known."
    )


def status_hint(table: Table, column: str) -> str:
    """For an outcome that was refused, if it may be how follow-up ended. It starts with a space."""
    names = [name for name in table.names[:_MOST_COLUMNS] if name != column]
    times = [name for name in names if looks_like_follow_up_time(table, name)]
    if not times or not 1 < table.text(column).drop_nulls().n_unique() <= _MOST_STATUSES:
        return ""
    return (
        f" But {listing(times[:3])} may be follow-up time. If {listing([column])} says how "
        "follow-up ended, pass --time and --horizon, and name the event with --positive."
    )


def _may_censor(table: Table, name: str, classes: Floats, names: list[str]) -> bool:
    """Not if the time belongs to a wider outcome, as survival does beside death in hospital."""
    try:
        time = table.numbers(name)
    except InputError:
        return True
    events, others = time[classes > 0], time[classes == 0]
    if np.isnan(events).all() or np.nanmax(classes) > 1:
        return True
    if np.mean(others < np.nanquantile(events, 0.9)) > 0.1:
        return True
    return not any(_is_wider(table, other, classes) for other in names)


def _is_wider(table: Table, name: str, classes: Floats) -> bool:
    if table.kind(name) != "number":
        return False
    try:
        values = table.numbers(name)
    except InputError:
        return False
    rest = values[classes == 0]
    is_flag = np.isin(rest, (0, 1)).all() and 0.05 < rest.mean() < 0.95
    return bool(is_flag and (values[classes == 1] == 1).all())


def restated_outcomes(features: Features, time: Floats, status: Integers) -> list[Concern]:
    """Columns that restate the length of follow-up or how it ended, each once."""
    found = []
    for name, column in zip(features.names[:_MOST_COLUMNS], features.values.T, strict=False):
        if how := restatement(column, time, status, is_amount=name not in features.levels):
            found.append(Concern("leak", (name,), f"{listing([name])} {how}."))
    endings = [status == 1, status == 2, status > 0] if (status == 2).any() else [status == 1]
    for ended in endings:
        found += checks.likely_leaks(features, ended.astype(np.int64))
    first: dict[tuple[str, ...], Concern] = {}
    for concern in found:
        first.setdefault(concern.columns, concern)
    return list(first.values())


def restatement(column: Floats, time: Floats, status: Integers, *, is_amount: bool = True) -> str:
    """How a column gives away the time or the status, as the rest of a sentence, or nothing."""
    rows = slice(None, None, -(-len(time) // _MOST_ROWS))
    of_time = _restates_time(column[rows], time[rows], status[rows] > 0) if is_amount else ""
    return of_time or _restates_status(column, status > 0)


def _restates_time(column: Floats, time: Floats, ended: Flags) -> str:
    known = ~np.isnan(column)
    equal = np.isclose(column, time, rtol=1e-6, atol=0)
    if np.unique(time[equal]).size >= _FEWEST_ROWS // 3 and equal.sum() > known.sum() / 3:
        return f"equals the follow-up time in {equal.mean():.0%} of rows"
    for rows, which in ((known, ""), (known & ended, " of those with an event")):
        if rows.sum() >= _FEWEST_ROWS and np.ptp(column[rows]) and np.ptp(time[rows]):
            correlation = np.corrcoef(_ranks(column[rows]), _ranks(time[rows]))[0, 1]
            if abs(correlation) >= _RESTATING_CORRELATION:
                return f"has a rank correlation of {correlation:.2f} with the follow-up time{which}"
    return ""


def _ranks(values: Floats) -> Floats:
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[place]


def _restates_status(column: Floats, ended: Flags) -> str:
    """A part of a composite outcome, such as death in survival free of relapse."""
    low, high = column == np.fmin.reduce(column), column == np.fmax.reduce(column)
    if not (low | high | np.isnan(column)).all() or min(low.sum(), high.sum()) < _FEWEST_ROWS:
        return ""
    least, most = sorted((ended[low].mean(), ended[high].mean()))
    if most < 0.95 or least > 0.5:
        return ""
    return f"has a value with which {most:.0%} of rows end in an event, against {least:.0%}"
