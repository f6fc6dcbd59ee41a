"""A column as ordered levels."""

import re
from collections.abc import Sequence

import numpy as np

from bedside.errors import InputError, listing
from bedside.outcomes.classes import class_columns
from bedside.outcomes.kind import Outcome
from bedside.outcomes.ordinal.target import Grades
from bedside.studies import lists
from bedside.studies.study import OutcomeRecord
from bedside.tables import Table, outcome_classes
from bedside.tables.categories import Categories

MOST_LEVELS = 20
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def read_levels(
    table: Table, column: str, order: lists.Names | None, has_predictions: bool
) -> Outcome:
    """Numbers order themselves. A level that no row holds counts only if its risk is given."""
    classes = outcome_classes(table, column)
    place = f"{table.origin.name}, column {listing([column])}"
    if len(classes.labels) > MOST_LEVELS:
        raise InputError(
            f"{place}: an ordinal outcome has at most {MOST_LEVELS} levels, and this has "
            f"{len(classes.labels):,}. Pass --kind continuous, or name another --outcome."
        )
    predicted = _predicted_levels(table, classes.labels) if has_predictions else []
    unseen = [label for label in predicted if classes.code(label) is None]
    if order is not None:
        labels = _as_ordered(classes, lists.listed(order), unseen)
    elif table.kind(column) == "number" and not classes.stored:
        labels = sorted([*classes.labels, *filter(_NUMBER.fullmatch, unseen)], key=_number)
    elif classes.stored:
        labels = list(classes.labels)
    else:
        raise InputError(
            f"{place}: the levels are not all numbers, so their order is unknown. They are "
            f"{listing(classes.labels, MOST_LEVELS)}. Give them to --order, lowest first, with "
            "commas between them."
        )
    source = f"--order ({listing(lists.listed(order), MOST_LEVELS)})"
    outcome = as_levels(table, column, labels, source)
    if len(labels) < 3:
        raise InputError(
            f"{place} holds {listing(labels) or 'nothing'}, and an ordinal outcome has at least "
            "three levels. Leave out --kind and --order."
        )
    return outcome


def _as_ordered(classes: Categories, order: Sequence[str], unseen: Sequence[str]) -> list[str]:
    spelt = Categories(np.empty(0, np.int64), (*classes.labels, *unseen))
    labels = [spelt.labels[code] for label in order if (code := spelt.code(label)) is not None]
    if twice := [label for label in dict.fromkeys(labels) if labels.count(label) > 1]:
        raise InputError(f"--order names {listing(twice)} more than once.")
    return labels


def _predicted_levels(table: Table, labels: Sequence[str]) -> list[str]:
    """What follows risk_ in the names of a model's columns, or whatever else they begin with."""
    columns = next(iter(class_columns(table.names, labels).values()), [])
    stem = columns[0][: -len(labels[0])] if columns else ""
    return [name.removeprefix(stem) for name in table.names if stem and name.startswith(stem)]


def _number(label: str) -> float:
    return float(label.replace(",", "."))


def as_levels(table: Table, column: str, labels: Sequence[str], source: str) -> Outcome:
    """The column coded by these levels, which a message says to be those of `source`."""
    classes = outcome_classes(table, column)
    levels = Categories(np.empty(0, np.int64), tuple(labels))
    places = [levels.code(label) for label in classes.labels]
    if None in places:
        stray = places.index(None)
        label = listing([classes.labels[stray]])
        raise InputError(
            f"{table.where(int(np.argmax(classes.codes == stray)), column)}: {label} is not among "
            f"the levels of {source}. Correct it, or pass --missing {label} if it means unknown."
        )
    codes = np.array([*places, -1])[classes.codes]
    record = OutcomeRecord(column, "ordinal", levels.labels)
    return Outcome(record, Grades(codes, count=len(labels), labels=levels.labels), codes >= 0)
