"""Which values of a column mean the event, censoring and a competing event."""

import re
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Integers
from bedside.errors import InputError, listing
from bedside.metrics.survival.risk_sets import CENSORED, COMPETING, EVENT
from bedside.studies.lists import listed
from bedside.tables import Categories, Table, outcome_classes
from bedside.tables.categories import category_key
from bedside.tables.roles.follow_up import words_of

_MOST_VALUES = 20
_NO, _YES = {"0", "no", "n", "false"}, {"1", "yes", "y", "true"}
_MEANS_CENSORED = re.compile(r"(?:0:)?(?:censor(?:ed)?|alive|living|no event|event.free)")
_OFTEN_REVERSED = re.compile(r"\b(?:is)?(?:cnsr|cens|censor\w*|alive|survived|event free)\b")


@dataclass(frozen=True)
class Status:
    codes: Integers
    """Each row's status, or -1 where it is missing."""
    censored: tuple[str, ...]
    events: tuple[str, ...]
    competing: tuple[str, ...]


def read_status(table: Table, column: str, positive: object, censored: object) -> Status:
    """Only 0 and 1, or no and yes, speak for themselves. Either option may name several values."""
    classes = outcome_classes(table, column)
    place, labels = f"{table.origin.name}, column {listing([column])}", classes.labels
    if not labels:
        raise InputError(f"{place}: the status is missing in every row. Check --outcome.")
    if len(labels) > _MOST_VALUES:
        raise InputError(
            f"{place} has {len(labels):,} values, too many for a status. With --time, --outcome "
            "names the column that says how follow-up ended."
        )
    if positive is None and censored is None and _OFTEN_REVERSED.search(words_of(column)):
        raise InputError(
            f"{place} holds {listing(labels)}, and in a column of that name 1 or yes often means "
            f"no event. {_both_ways(labels)}"
        )
    events = _named(classes, positive, "--positive", place)
    lost = _named(classes, censored, "--censored", place)
    if both := set(events) & set(lost):
        raise InputError(f"{listing(both)} is named by both --positive and --censored.")
    if censored is None and (lost := _coded_zero(classes, events)):
        censored = "0"
    elif censored is None:
        lost = _evidently_censored(labels, events, place)
    rest = [label for label in labels if label not in (*events, *lost)]
    if positive is None:
        if not rest:
            raise InputError(f"{place}: every row is censored. Check --outcome and --censored.")
        if not (_among(rest, _YES) or (len(rest) == 1 and censored is not None)):
            raise InputError(
                f"{place} holds {listing(labels)}. Say which is the event with --positive. "
                f"{listing(lost)} is taken as censored, and any other value as a competing event."
            )
        events, rest = rest, []
    codes = [
        EVENT if each in events else CENSORED if each in lost else COMPETING for each in labels
    ]
    return Status(np.array([*codes, -1])[classes.codes], tuple(lost), tuple(events), tuple(rest))


def _named(classes: Categories, typed: object, option: str, place: str) -> list[str]:
    if typed is None:
        return []
    if option == "--censored" and _among([str(typed)], {"0", "none"}):
        # The way to say that no one is censored, where no such value occurs.
        return _spellings(classes, str(typed))
    values = [str(typed)] if _spellings(classes, str(typed)) else listed(str(typed))
    if absent := [value for value in values or [""] if not _spellings(classes, value)]:
        raise InputError(
            f"{option}: {place} has no value {listing(absent)}. It holds {listing(classes.labels)}."
        )
    return [label for value in values for label in _spellings(classes, value)]


def _spellings(classes: Categories, value: str) -> list[str]:
    key = category_key(value)
    is_yes_or_no = _among(list(classes.labels), _YES | _NO)
    alike = next((side for side in (_YES, _NO) if key in side and is_yes_or_no), {key})
    found = [label for label in classes.labels if category_key(label) in alike]
    return found or ([] if (code := classes.code(value)) is None else [classes.labels[code]])


def _coded_zero(classes: Categories, events: list[str]) -> list[str]:
    """The label that a file with labelled values gives to 0, unless another says "censored"."""
    zero = [
        label for label, code in zip(classes.labels, classes.stored, strict=False) if code == "0"
    ]
    others = map(category_key, set(classes.labels) - set(zero))
    return [] if set(zero) & set(events) or any(map(_MEANS_CENSORED.fullmatch, others)) else zero


def _evidently_censored(labels: tuple[str, ...], events: list[str], place: str) -> list[str]:
    others = [label for label in labels if label not in events]
    if _among(list(labels), _YES | _NO):
        return others if events else [label for label in others if _among([label], _NO)]
    lost = [
        label
        for label in others
        if _among([label], _NO) or (events and _MEANS_CENSORED.fullmatch(category_key(label)))
    ]
    if others and not lost:
        raise InputError(
            f"{place} holds {listing(labels)}, which leaves open which is the event and which is "
            f"censored. {_both_ways(labels)} Any other value is a competing event; if no one is "
            "censored, pass --censored none."
        )
    return lost


def _both_ways(labels: tuple[str, ...]) -> str:
    if len(labels) != 2:
        return "Name them with --positive and --censored."
    one, other = (label if label.isalnum() else listing([label]) for label in labels)
    return f"Pass --positive {other} --censored {one}, or --positive {one} --censored {other}."


def _among(labels: list[str], keys: set[str]) -> bool:
    return set(map(category_key, labels)) <= keys
