"""Columns as amounts, and as predictions of them."""

import re
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, listing
from bedside.outcomes.continuous.target import Amounts
from bedside.outcomes.kind import ModelColumns, Outcome
from bedside.report.format import significant
from bedside.studies import lists, risks
from bedside.studies.study import OutcomeRecord
from bedside.tables import Categories, Table, looks_like_follow_up_time
from bedside.tables.roles.columns import why_no_model

_ENDS = ("_low", "_high")
# Past this, squares and their variances overflow.
_LARGEST = 1e70


def read_amounts(table: Table, column: str) -> Outcome:
    values = _finite(table, column)
    known = ~np.isnan(values)
    if np.unique(values[known]).size < 2:
        fault = f"is {values[known][0]:g} in every row that has one" if known.any() else "is empty"
        raise InputError(
            f"{table.origin.name}: the outcome {listing([column])} {fault}. Check --outcome."
        )
    censored = (
        f"{listing([column])} looks like a follow-up time, and is taken as an amount that is known "
        "in full. If some patients were still being followed, that is wrong: pass it to --time, "
        "and the column of events to --outcome."
    )
    warnings = (censored,) if looks_like_follow_up_time(table, column) else ()
    return Outcome(OutcomeRecord(column, "continuous", ()), Amounts(values), known, (), warnings)


def read_predictions(
    table: Table, asked: lists.Names | None, taken: Collection[str]
) -> ModelColumns:
    """A model is a column, with NAME_low and NAME_high as its interval if the table has both.

    Unless columns are named, those with intervals are the only models, as in the file of `predict`.
    """
    spelt = {_key(name): name for name in table.names}
    intervals = {
        name: [spelt[_key(name) + end] for end in _ENDS]
        for name in table.names
        if name not in taken and all(_key(name) + end in spelt for end in _ENDS)
    }
    names = lists.listed_columns(table, asked, "--predictions") or list(intervals)
    aside: dict[str, str] = {}
    if not names:
        names, aside = risks.find_models(table, taken)
    elif not asked:
        used = {*taken, *names, *(end for own in intervals.values() for end in own)}
        aside = {n: why_no_model(table, n) or "no interval" for n in table.names if n not in used}
    ends = {end for name in names for end in intervals.get(name, ())}
    risks.refuse_too_many(len(names := [name for name in names if name not in ends]))
    return ModelColumns({n: _columns(table, [n, *intervals.get(n, ())]) for n in names}, aside)


def quarters(outcome: Outcome) -> Categories:
    """Equal amounts stay together, so there may be fewer than four."""
    known = outcome.target.y[outcome.known]
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
    cuts = cuts[cuts < known.max()] if cuts[0] < known.max() else np.unique(known)[-2:-1]
    shown = [f"{cut:.6g}".replace("-", "−") for cut in cuts]
    if len(set(short := list(map(significant, cuts)))) == len(cuts) and (cuts % 1).any():
        shown = short
    between = (f"over {low} to {high}" for low, high in pairwise(shown))
    codes = np.where(outcome.known, np.searchsorted(cuts, outcome.target.y), -1)
    return Categories(codes, (f"up to {shown[0]}", *between, f"over {shown[-1]}"))


def _key(name: str) -> str:
    return re.sub(r"[\s._-]+", "_", name.casefold())


def _columns(table: Table, names: list[str]) -> Floats:
    values = np.column_stack([_finite(table, name) for name in names])
    if len(names) > 1 and (crossed := values[:, 1] > values[:, 2]).any():
        raise InputError(
            f"{table.where(int(crossed.argmax()), names[1])}: the interval's low end is above "
            f"{listing(names[2:])}. Correct it."
        )
    return values


def _finite(table: Table, column: str) -> Floats:
    values = table.numbers(column)
    if (wrong := np.abs(values) > _LARGEST).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.where(row, column)}: {values[row]:g} is too large for an amount. Correct it, "
            "or declare it with --missing."
        )
    return values
