"""A table of the days from one case's onset to that of a case whom they infect."""

import re

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, listing
from bedside.tables.table import Table

LONGEST = 365
_DAYS = re.compile(r"(?:days?|tage?|jours?|lags?|delay|t|k|time|interval|si|serial.interval)", re.I)


def read_serial_interval(table: Table) -> Floats:
    """The probability of each number of days from 0. Percentages or counts of pairs will do."""
    names = [name for name in table.names if table.kind(name) == "number"]
    names = list(table.names) if len(table.names) == 2 else names
    if len(names) != 2:
        raise InputError(
            f"{table.origin.name} needs two columns of numbers, the days and the probability of "
            f"each. It has {listing(table.names)}."
        )
    names.sort(key=lambda name: not _DAYS.fullmatch(name))
    days, weights = table.matrix(names).T
    repeated = ~np.isin(np.arange(days.size), np.unique(days, return_index=True)[1])
    whole = (days == np.rint(days)) & (days >= 0) & (days <= LONGEST)
    for column, wrong, fault in (
        (0, ~whole, f"is not a whole number of days from 0 to {LONGEST}"),
        (0, repeated, "repeats an earlier row's number of days"),
        (1, ~(np.isfinite(weights) & (weights >= 0)), "is not a probability"),
        (1, (days == 0) & (weights > 0), "must be 0, since no case infects another on its own day"),
    ):
        if wrong.any():
            raise InputError(
                f"{table.where(int(wrong.argmax()), names[column])} {fault}. Correct it."
            )
    if not (total := weights.sum()):
        raise InputError(f"{table.origin.name}: every probability is 0. Correct them.")
    if abs(total - 1) > 0.02 and abs(total - 100) > 2 and np.any(weights != np.rint(weights)):
        raise InputError(
            f"{table.origin.name}: the probabilities in {listing(names[1:])} add up to {total:g}. "
            "Give each day's own probability, so that they add up to 1."
        )
    return np.bincount(days.astype(int), weights) / float(total)
