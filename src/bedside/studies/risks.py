"""Reading predicted risks from a table: which columns, on what scale, and which rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, counted, in_words, listing
from bedside.studies.lists import Names, Numbers, listed_columns, listed_numbers
from bedside.tables import Table
from bedside.tables.roles.columns import why_no_model
from bedside.tables.units import question_units

MOST_MODELS = 50
MOST_THRESHOLDS = 100


@dataclass(frozen=True)
class Scores:
    values: Floats
    is_risk: bool
    warning: str = ""


def read_models(
    table: Table,
    predictions: Names | None,
    markers: Names | None,
    lower: Names | None,
    percent: bool,
    taken: Collection[str],
) -> tuple[dict[str, Scores], dict[str, str]]:
    """The columns named, or else those found; and why each of the others was left aside."""
    names = listed_columns(table, predictions, "--predictions")
    scores = listed_columns(table, markers, "--scores")
    aside: dict[str, str] = {}
    if scores and not names:
        others = [name for name in table.names if name not in taken and name not in scores]
        reasons = {name: _why_no_risks(table, name, percent) for name in others}
        aside = {name: reason for name, reason in reasons.items() if reason}
        names = [name for name in others if name not in aside]
    elif not names:
        names, aside = find_models(table, taken)
    scores += listed_columns(table, lower, "--lower")
    names = list(dict.fromkeys([*names, *scores]))
    aside = {name: reason for name, reason in aside.items() if name not in names}
    refuse_too_many(len(names))
    return {name: read_scores(table, name, percent, name in scores) for name in names}, aside


def _why_no_risks(table: Table, name: str, percent: bool) -> str:
    if reason := why_no_model(table, name):
        return reason
    if table.kind(name) == "number" and (found := read_scores(table, name, percent)).is_risk:
        return "" if (found.values % 1 > 0).any() else "not risks"
    return "not risks"


def read_scores(table: Table, name: str, percent: bool, is_marker: bool = False) -> Scores:
    """Only values within [0, 1], or declared as percentages, are ever taken as probabilities."""
    typed = table.numbers(name)
    question_units(table, [name])
    if is_marker:
        return Scores(typed, False)
    scaled = percent and not table.is_percent(name)
    outside = (typed < 0) | (typed > (100 if scaled else 1))
    if outside.any():
        return Scores(typed, False, _why_a_score(table, name, typed, outside, scaled))
    if not scaled:
        return Scores(typed, True)
    warning = f'--percent divided "{name}" by 100, though none of its values exceeds 1.'
    return Scores(_hundredths(typed), True, "" if (typed > 1).any() else warning)


def _why_a_score(table: Table, name: str, values: Floats, outside: Flags, scaled: bool) -> str:
    if not scaled and np.nanmin(values) >= 0 and np.nanmax(values) <= 100 and outside.mean() > 0.05:
        remedy = "If these are percentages, pass --percent."
    else:
        remedy = "If they should be risks, correct them, or declare a code with --missing."
        remedy += "" if scaled else " For percentages, pass --percent."
    return (
        f'"{name}" is taken as a score, not a probability, so only its ranking is judged: it has '
        f"{counted(int(outside.sum()), 'value')} outside 0 to {100 if scaled else 1} (first at "
        f"{table.where(int(outside.argmax()))}). {remedy}"
    )


def _hundredths(values: Floats) -> Floats:
    """0.7 / 100 falls just short of 0.007, and would miss a threshold that it equals."""
    divided = values / 100
    rounded = np.round(divided, 14)
    return np.where(np.abs(rounded - divided) <= 2 * np.spacing(divided), rounded, divided)


def find_models(table: Table, taken: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """The numeric columns that can be models, and what each of the others seems to be."""
    models: list[str] = []
    aside = {}
    for name in table.names:
        if name in taken:
            continue
        if reason := why_no_model(table, name):
            aside[name] = reason
        else:
            models.append(name)
            refuse_too_many(len(models))
    if not models:
        others = f" Left aside: {left_aside(aside)}." if aside else ""
        raise InputError(
            f"{table.origin.name} has no column of risks or scores beside the outcome.{others} "
            "Name the columns with --predictions."
        )
    return models, aside


def refuse_too_many(models: int) -> None:
    if models > MOST_MODELS:
        raise InputError(
            f"There are more than {MOST_MODELS} columns of risks or scores, the most that can be "
            "compared. Name some with --predictions, or build a model from them with `bedside fit`."
        )


def left_aside(reasons: Mapping[str, str], most: int = 30) -> str:
    shown = [f"{listing([name])} ({reason})" for name, reason in list(reasons.items())[:most]]
    return in_words([*shown, f"{len(reasons) - most:,} more"] if len(reasons) > most else shown)


def left_aside_sentence(reasons: Mapping[str, str], option: str) -> str:
    remedy = f"To use a column all the same, list it with the others in {option}."
    return f"Left aside: {left_aside(reasons)}. {remedy}" if reasons else ""


def complete_rows(
    table: Table, has_outcome: Flags, outcome: str, predictions: Mapping[str, Floats]
) -> tuple[Flags, list[str]]:
    """The rows that have every column, and a warning that counts the others."""
    kept = np.ones(table.rows, bool)
    gaps = []
    columns = {outcome: has_outcome} | {
        name: ~np.isnan(values).reshape(table.rows, -1).any(axis=1)
        for name, values in predictions.items()
    }
    for name, known in columns.items():
        if missing := table.rows - int(known.sum()):
            gaps.append(f'{missing:,} in "{name}"')
            kept &= known
    if not kept.any():
        raise InputError(
            f"{table.origin.name} has no row without a missing value: {in_words(gaps)}. "
            "Name fewer columns with --predictions."
        )
    if not gaps:
        return kept, []
    return kept, [
        f"Left out {table.rows - int(kept.sum()):,} of {counted(table.rows, 'row')} for missing "
        f"values: {in_words(gaps)}."
        + (" All models are judged on the same rows." if len(columns) > 2 else "")
    ]


def read_patients(table: Table, column: str, kept: Flags) -> Integers:
    codes = table.categories(column).codes
    if (unknown := (codes < 0) & kept).any():
        raise InputError(
            f"{table.where(int(unknown.argmax()), column)}: the patient is missing. "
            "With --patient, every row needs one."
        )
    codes = codes[kept]
    if codes.min() == codes.max():
        raise InputError(f'--patient: "{column}" holds one patient only, who cannot be resampled.')
    return codes


def read_thresholds(typed: Numbers | None, are_risks: bool, advice: str = "") -> tuple[float, ...]:
    thresholds = sorted(listed_numbers(typed, "--thresholds"))
    if len(thresholds) > MOST_THRESHOLDS:
        raise InputError(f"--thresholds takes at most {MOST_THRESHOLDS} values.")
    if are_risks and (wrong := [f"{value:g}" for value in thresholds if not 0 <= value < 1]):
        raise InputError(
            f"--thresholds must be at least 0 and below 1, as in 0.2 or 20%, not {listing(wrong)}."
            + advice
        )
    return tuple(thresholds)
