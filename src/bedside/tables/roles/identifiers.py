"""Columns that name a row or a patient, and measure nothing."""

import re

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError
from bedside.tables.roles.follow_up import holds_dates, words_of
from bedside.tables.table import Table

_IDENTIFIER = re.compile(
    r"(?:^| )(?:id|ids|identifier|mrn|uuid|guid|pmid|seqn|eid)$|^id "
    r"|^(?:pat|patient|pt|p|subj|subject|usubj|record|case|sample|study|person|participant|row)"
    r" ?(?:id|no|nr|nbr|num|number|key|code)$"
)
_OFTEN_IDENTIFIER = re.compile(r"patient|subject|participant|record|case|sample|name")
# An index may be Charlson's, and the first column of a file without a header may be anything.
_OFTEN_ROW_NUMBER = re.compile(r"row|index|no|nr|obs|column ?1|unnamed 0")
_FEWEST_CODES = 20


def is_named_as_identifier(table: Table, name: str) -> bool:
    """By a name that says so, if its values do not deny it."""
    words, kind = words_of(name), table.kind(name)
    named = _IDENTIFIER.search(words) is not None
    if not named and not _OFTEN_IDENTIFIER.fullmatch(words):
        return False
    if kind == "number":
        try:
            values = table.numbers(name)
        except InputError:
            return named
        if not _are_whole(values):
            return False
        distinct = len(np.unique(values))
        if named:
            return distinct > 2 or table.rows <= 2
        return distinct >= max(min(table.rows, 3), table.rows / 20)
    if kind == "empty" or named:
        return named
    text = table.text(name).drop_nulls()
    return text.n_unique() >= max(min(len(text), 10), len(text) / 20)


def tells_rows_apart(table: Table, name: str) -> bool:
    """By counting the rows, or by a different short code in every row."""
    likely = _OFTEN_ROW_NUMBER.fullmatch(words_of(name)) is not None
    if (kind := table.kind(name)) == "number":
        try:
            values = table.numbers(name)
        except InputError:
            return False
        if likely:
            return _are_whole(values) and _numbers_rows(values)
        return table.rows >= 10 and bool((np.diff(values) == 1).all()) and _are_whole(values)
    if kind == "empty" or (kind == "mixed" and not likely):
        return False
    text = table.text(name).drop_nulls()
    if text.n_unique() < len(text) or holds_dates(table, name):
        return False
    return likely or (len(text) >= _FEWEST_CODES and (text.str.count_matches(" ") < 3).all())


def _are_whole(values: Floats) -> bool:
    return not (np.abs(values - np.rint(values)) > 0).any()


def _numbers_rows(values: Floats) -> bool:
    steps = np.diff(values)
    # Files that were stacked count their rows afresh.
    if (steps > 0).all() or (steps == 1).mean() >= 0.9:
        return True
    if np.unique(values).size < values.size:
        return False
    return values.size >= _FEWEST_CODES or bool(np.ptp(values) < values.size)
