"""Each row's length of follow-up, from one column of numbers or two of dates."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bedside.arrays import Flags, Floats
from bedside.errors import InputError, in_words, listing
from bedside.outcomes.time_to_event.durations import unit_of
from bedside.tables import Table
from bedside.tables.dates import DateCells, parse_dates
from bedside.tables.roles.follow_up import holds_dates
from bedside.tables.timeline import DAY

_LINES_SHOWN = 5


def read_follow_up(
    table: Table, columns: Sequence[str], date_order: str | None
) -> tuple[Floats, str | None]:
    """The times, with NaN where they are missing, and their unit if the file shows it."""
    if len(columns) == 2:
        return _between_dates(table, columns[0], columns[1], date_order), "days"
    if len(columns) != 1:
        raise InputError(
            "--time takes the column of follow-up, or the columns of its first and last dates, "
            f"not {len(columns)} columns."
        )
    (column,) = columns
    if holds_dates(table, column):
        raise InputError(
            f"--time: {listing([column])} holds dates. Name the dates on which follow-up began and "
            "ended, as in --time START,END, or a column that holds its length."
        )
    time = table.numbers(column)
    if (wrong := (time < 0) | np.isinf(time)).any():
        raise InputError(
            f"{table.where(int(wrong.argmax()), column)}: {time[wrong][0]:g} cannot be a length of "
            f"follow-up{_others(table, wrong)}. Correct it, or declare a code with --missing."
        )
    return time, unit_of(table.origin.labels.full.get(column, "")) or unit_of(column)


def _between_dates(table: Table, start: str, end: str, order: str | None) -> Floats:
    """Both columns are read together, so that either can show the order of day and month."""
    if all(table.kind(name) == "number" and not holds_dates(table, name) for name in (start, end)):
        raise InputError(
            f"--time: {listing([start, end])} hold numbers, and two columns must hold dates. "
            "If they are a spreadsheet's serial numbers, format them as dates and save again. "
            "Delayed entry, and rows that are intervals of one patient's follow-up, are not "
            "handled. If each row's follow-up starts at the moment of prediction, give its length."
        )
    texts = pl.concat([_date_texts(table, name) for name in (start, end)])
    distinct = texts.drop_nulls().unique(maintain_order=True)
    which = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()

    def where(index: int) -> str:
        column, row = divmod(int(np.argmax(which == index)), table.rows)
        return table.where(row, (start, end)[column])

    dates = parse_dates(DateCells(distinct, where), order)
    for note in dates.notes:
        table.note(note)
    first, last = np.append(dates.seconds / DAY, np.nan)[which].reshape(2, -1)
    if (wrong := last < first).any():
        row = int(wrong.argmax())
        mend = "Correct it." if (last > first).any() else "Name the first date first."
        raise InputError(
            f'{table.where(row, end)}: follow-up ends on "{texts[table.rows + row]}", before it '
            f'starts on "{texts[row]}"{_others(table, wrong)}. {mend}'
        )
    return last - first


def _date_texts(table: Table, name: str) -> pl.Series:
    found = table.categories(name, words_may_be_missing=True)
    return pl.Series([*found.labels, None], dtype=pl.String).gather(found.codes)


def _others(table: Table, wrong: Flags) -> str:
    rows = np.flatnonzero(wrong)[1:]
    shown = [f"{table.line(row):,}" for row in rows[:_LINES_SHOWN]]
    shown += [f"{rows.size - len(shown):,} more"] if rows.size > len(shown) else []
    return f" (so too in line{'s' * (rows.size > 1)} {in_words(shown)})" if rows.size else ""
