"""The outcome as numbered classes: two, several, or confirmed against unlabelled."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Integers
from bedside.errors import InputError, counted, listing
from bedside.studies.study import OutcomeRecord
from bedside.tables import Table, binary_outcome, outcome_classes
from bedside.tables.categories import category_key

MOST_CLASSES = 20
FEWEST_OF_A_CLASS = 5
UNLABELLED = "unlabelled"
_CONFIRMED = {"1", "+1", "yes", "y", "true", "t"}
_UNCONFIRMED = {"0", "-1", "no", "n", "false", "f"}


@dataclass(frozen=True)
class Outcome:
    record: OutcomeRecord
    y: Integers
    """Each row's place among the labels, or -1 where it is missing."""


def read_outcome(table: Table, column: str, positive: object, unlabelled: bool) -> Outcome:
    if unlabelled:
        return _confirmed(table, column, positive)
    try:
        found = binary_outcome(table, column, positive)
    except InputError:
        classes = outcome_classes(table, column)
        if positive is not None or len(classes.labels) <= 2:
            raise
    else:
        record = OutcomeRecord(column, "binary", found.labels, found.event)
        return Outcome(record, np.nan_to_num(found.values, nan=-1).astype(np.int64))
    if len(classes.labels) > MOST_CLASSES:
        raise InputError(
            f"{table.origin.name}, column {listing([column])}: the outcome has "
            f"{len(classes.labels):,} values, and at most {MOST_CLASSES} classes can be modelled. "
            "Name the right column with --outcome; amounts and times cannot be outcomes."
        )
    rarest = int(classes.counts.argmin())
    if classes.counts[rarest] < FEWEST_OF_A_CLASS:
        label = listing([classes.labels[rarest]])
        raise InputError(
            f"{table.where(int((classes.codes == rarest).argmax()), column)}: the outcome holds "
            f"{listing(classes.labels, 10)}, and {label} is in only "
            f"{counted(int(classes.counts[rarest]), 'row')}, where a class needs "
            f"{FEWEST_OF_A_CLASS}. Correct it, or pass --missing {label} to leave it out."
        )
    return Outcome(OutcomeRecord(column, "multiclass", classes.labels), classes.codes)


def read_alike(table: Table, record: OutcomeRecord, unlabelled: bool) -> Integers:
    """Another file's outcomes, numbered as those of `record` are."""
    column = table.find(record.column, "--test")
    if record.kind == "binary":
        found = read_outcome(table, column, record.event, unlabelled)
        others = {category_key(each.labels[0]) for each in (record, found.record)}
        if len(others) > 1 and not others <= _UNCONFIRMED:
            raise InputError(
                f"--test: {table.origin.name}, column {listing([column])} holds "
                f"{listing(found.record.labels)}, but the outcomes are {listing(record.labels)}. "
                "Spell them alike, or declare a code for unknown outcomes with --missing."
            )
        return found.y
    classes = outcome_classes(table, column)
    if set(map(category_key, classes.labels)) != set(map(category_key, record.labels)):
        raise InputError(
            f"--test: {table.origin.name}, column {listing([column])} holds "
            f"{listing(classes.labels)}, but the classes are {listing(record.labels)}."
        )
    place = {category_key(label): code for code, label in enumerate(record.labels)}
    return np.array([*(place[category_key(label)] for label in classes.labels), -1])[classes.codes]


def _confirmed(table: Table, column: str, positive: object) -> Outcome:
    """Whatever is not confirmed is unlabelled, be it 0, -1 or empty."""
    classes = outcome_classes(table, column)
    keys = list(map(category_key, classes.labels))
    wanted = _CONFIRMED if positive is None else {category_key(str(positive))}
    if wanted <= _CONFIRMED:
        wanted = _CONFIRMED
    others = set(keys) - wanted - _UNCONFIRMED
    if positive is None and len(keys) == 1 and others:
        wanted, others = set(keys), set()
    confirmed = np.array([*(key in wanted for key in keys), False])
    if not confirmed.any() or len(others) > (positive is not None):
        raise InputError(
            f"{table.origin.name}, column {listing([column])} holds "
            f"{listing(classes.labels) or 'nothing'}. With --unlabelled it needs one value for the "
            "confirmed positives, named with --positive, and one other value or none for the rest."
        )
    y = confirmed[classes.codes].astype(np.int64)
    if y.all():
        raise InputError(f"--unlabelled: every row of {table.origin.name} is a confirmed positive.")
    event = classes.labels[int(confirmed.argmax())]
    return Outcome(OutcomeRecord(column, "binary", (UNLABELLED, event), event), y)
