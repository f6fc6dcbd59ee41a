"""What a column or a row is for. Every guess that leaves one out is made in this package."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, listing
from bedside.tables.categories import Categories, category_key
from bedside.tables.roles.identifiers import is_named_as_identifier, tells_rows_apart
from bedside.tables.roles.patients import patient_key
from bedside.tables.table import Table

_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))
_YES = frozenset(event for _, event in _PAIRS)
_NO = frozenset(other for other, _ in _PAIRS)


@dataclass(frozen=True)
class TwoValued:
    """What messages call a column of two values, whose option has the same name."""

    name: str
    option: str
    """That which names the value of interest."""
    marked: str
    both: str


OUTCOME = TwoValued("outcome", "--positive", "the event", "Both events and non-events")


@dataclass(frozen=True)
class BinaryOutcome:
    values: Floats
    """1 for an event, 0 for none, NaN where it is missing."""
    column: str
    event: str
    labels: tuple[str, ...]
    """The event is the last."""


def yes_or_no(label: str) -> bool | None:
    key = category_key(label)
    return True if key in _YES else False if key in _NO else None


def outcome_classes(table: Table, name: str) -> Categories:
    """An outcome's classes. NA is never one of them, even among words."""
    classes = table.categories(name, words_may_be_missing=True)
    if table.kind(name) == "mixed" and len(classes.labels) > 2:
        keys = set(map(category_key, classes.stored or classes.labels))
        # Stages 1, 2 and 3a are classes; 0, 1 and UNK are not.
        if not keys <= _YES | _NO and not all(key[:1].isdigit() for key in keys):
            table.numbers(name)
    return classes


def outcome_keys(classes: Categories, positive: object) -> list[str]:
    """The classes by their labels or by the file's codes, whichever names the event."""
    labels, codes = (
        [category_key(each) for each in spellings[:20]]
        for spellings in (classes.labels, classes.stored)
    )
    wanted = None if positive is None else category_key(str(positive))
    if wanted is None and set(labels) <= _YES | _NO:
        return labels
    by_code = codes and wanted not in labels and (wanted in codes or set(codes) <= _YES | _NO)
    return codes if by_code else labels


def binary_outcome(
    table: Table, name: str, positive: object = None, role: TwoValued = OUTCOME
) -> BinaryOutcome:
    classes = outcome_classes(table, name)
    column = f"{table.origin.name}, column {listing([name])}"
    if not classes.labels:
        raise InputError(f"{column}: the {role.name} is missing in every row. Check --{role.name}.")
    keys = outcome_keys(classes, positive)
    is_yes_or_no = set(keys) <= _YES | _NO and not {"0", "-1"} <= set(keys)
    if len(keys) > 2 and not is_yes_or_no:
        raise _too_many(table, name, classes, role)
    if positive is None and not is_yes_or_no and len(keys) == 2:
        raise InputError(
            f"{column}: the {role.name} holds {listing(classes.labels)}. "
            f"Say which is {role.marked} with {role.option}."
        )
    if len(keys) == 1 or (is_yes_or_no and len({key in _YES for key in keys}) == 1):
        raise InputError(
            f"{column}: the {role.name} is {listing(classes.labels[:1])} in every row that has "
            f"one. {role.both} are needed; check --{role.name}."
        )
    events = _events(classes, keys, is_yes_or_no, positive)
    if events is None:
        raise InputError(
            f"{role.option}: {column} has no value {listing([positive])}. "
            f"It holds {listing(classes.labels)}."
        )
    values = np.append(np.array(events, dtype=float), np.nan)[classes.codes]
    other, event = (classes.labels[events.index(side)] for side in (False, True))
    return BinaryOutcome(values, name, event, (other, event))


def _events(
    classes: Categories, keys: list[str], is_yes_or_no: bool, positive: object
) -> list[bool] | None:
    """For each label, whether it marks an event."""
    wanted = "1" if positive is None else category_key(str(positive)).removeprefix("+")
    if is_yes_or_no and wanted in _YES | _NO:
        return [(key in _YES) == (wanted in _YES) for key in keys]
    return [key == wanted for key in keys] if wanted in keys else None


def _too_many(table: Table, name: str, classes: Categories, role: TwoValued) -> InputError:
    if len(classes.labels) > 10:
        return InputError(
            f"{table.origin.name}, column {listing([name])}: the {role.name} must have two values, "
            f"and has {len(classes.labels):,}. Name the right column with --{role.name}."
        )
    rarest = int(np.argmin(classes.counts))
    row = int(np.argmax(classes.codes == rarest))
    return InputError(
        f"{table.where(row, name)}: the {role.name} must have two values, and has "
        f"{listing(classes.labels, 10)}. Correct it, name another column with --{role.name}, or "
        f'pass --missing "{classes.labels[rarest]}" if that means unknown.'
    )


def looks_like_identifier(table: Table, name: str) -> bool:
    if is_named_as_identifier(table, name) or tells_rows_apart(table, name):
        return True
    return (key := patient_key(table)) is not None and key.column == name
