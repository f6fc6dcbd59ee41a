"""Columns that seem to hold a length of follow-up, or its first and last dates."""

import re
from collections.abc import Iterable

import numpy as np

from bedside.errors import InputError
from bedside.tables.table import Table

_UNIT = r"(?:days?|weeks?|months?|years?|d|wks?|m|mos?|y|yrs?)"
_LENGTH = rf"(?:time|{_UNIT})"
_ENDPOINT = r"(?:os|pfs|dfs|rfs|efs|dss|css|dmfs|mfs|pfi|dfi|ttp|tte)"
_FOLLOW_UP = re.compile(
    r"follow ?up|\b(?:fup?|surv|survival|obs) ?(?:time|days|months|years|yrs|t\b)"
    r"|\b(?:time|days|months|years|t) ?(?:to|until|2) ?"
    r"(?:event|death|relapse|recurrence|progression|last|censor|outcome|failure)"
    rf"|\b(?:d|{_ENDPOINT}|event|death|censor|censoring|failure) ?(?:time|days|months|years)\b"
    rf"|^(?:{_LENGTH} (?:in )?)?(?:{_ENDPOINT}|fup?|(?:overall |\w+ free )?survival)"
    rf"(?: (?:in )?{_LENGTH})*$"
    rf"|^(?:[sptr]?time|duration(?= ))(?: (?:in )?{_UNIT})?$"
    r"|^(?:days|months|years|tstop|lenfol|person ?(?:years|time)|pyears)$"
)
# These names say too little alone. The first pair is CDISC's.
_BESIDE_A_STATUS = {
    "aval": {"cnsr"},
    "t": {"e", "event", "status", "delta", "censored"},
    "duration": {"event", "observed", "censor", "censored"},
}
DATE = (
    r"(?i)^(?:\d{1,4}[-/. ]+(?:\d{1,2}|[a-z]{3,9})[-/. ]+\d{2,4}"
    r"|\d{1,2}[a-z]{3}\d{2,4}|[a-z]{3,9}\.? \d{1,2},? \d{4})(?:$|[ t:])"
)
_COMPACT_DATE = r"^(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d$"
_NOT_OF_FOLLOW_UP = re.compile(r"birth|\bdob\b|born|discharge")
_CELLS_READ = 1000


def looks_like_follow_up_time(table: Table, name: str) -> bool:
    if not _is_named_so(table, words_of(name)) or table.kind(name) != "number":
        return False
    try:
        values = table.numbers(name)
    except InputError:
        return True
    low, high = np.nanmin(values), np.nanmax(values)
    # OS may as well be a status, coded 1 and 2.
    return bool(low >= 0 and high > 1 and (high > 2 or ((values % 1) > 0).any()))


def _is_named_so(table: Table, words: str) -> bool:
    if statuses := _BESIDE_A_STATUS.get(words):
        return any(name.lower() in statuses for name in table.names)
    return bool(_FOLLOW_UP.search(words))


def holds_dates(table: Table, name: str) -> bool:
    if (kind := table.kind(name)) == "empty":
        return False
    if kind == "number":
        try:
            if np.nanmin(table.numbers(name)) < 19000000:
                return False
        except InputError:
            return False
    cells = table.text(name).drop_nulls().head(_CELLS_READ)
    cells = cells.filter(cells.str.contains(r"\d"))
    dated = cells.str.contains(_COMPACT_DATE if kind == "number" else DATE)
    return 2 * dated.sum() > len(cells)


def follow_up_dates(table: Table, names: Iterable[str]) -> list[str]:
    """The columns of dates that could span follow-up, if there are at least two."""
    dates = [
        name
        for name in names
        if not _NOT_OF_FOLLOW_UP.search(words_of(name)) and holds_dates(table, name)
    ]
    return dates if len(dates) > 1 else []


def words_of(name: str) -> str:
    """PatientID and patient_id are both `patient id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
