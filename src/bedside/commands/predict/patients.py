"""A few patients' risks, each with its own warnings, quickly enough to answer as someone types."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

import numpy as np

from bedside.commands.predict.study import doubt, reason_unit
from bedside.errors import listing
from bedside.fitted.features import Features
from bedside.modelfile import SavedModel
from bedside.outcomes.names import kind_named
from bedside.studies.doubts import Checked
from bedside.studies.matching import Matched

MOST_REASONS = 8
_MOST_RANGES_SPELLED = 8
_LARGEST_PLAIN = 1e15


@dataclass(frozen=True)
class Reason:
    feature: str
    log_odds: float | None = None
    """What this patient's value adds, beyond a typical one."""
    change: float | None = None
    """The same in the outcome's unit, for a prediction that is no risk."""


@dataclass(frozen=True, kw_only=True)
class PatientRisk:
    risk: float | None = None
    """Of the event. None with several classes, or without the score that a repair needs."""
    risks: dict[str, float] | None = None
    """Of each of several classes."""
    prediction: float | None = None
    """Of an outcome that has a unit. `low` and `high` then hold 95% of such patients' outcomes."""
    low: float | None = None
    high: float | None = None
    reasons: tuple[Reason, ...]
    warnings: tuple[str, ...]


def check_plain(saved: SavedModel, records: Sequence[Mapping[str, object]]) -> Checked | None:
    """What `check` would find, if names and values are just as the model has them; else None.

    Going through a table costs some milliseconds, nearly all spent on spellings.
    """
    columns = saved.model.columns
    if columns.texts or saved.about.get("percent"):
        return None
    values = np.empty((len(records), len(columns.names)))
    for row, record in enumerate(records):
        for place, name in enumerate(columns.names):
            value, levels = record.get(name, ...), columns.levels.get(name)
            if value is None:
                values[row, place] = math.nan
            elif levels is None and _is_plain_number(value):
                values[row, place] = value
            elif levels is not None and (label := str(value)) in levels:
                values[row, place] = levels.index(label)
            else:
                return None
    if saved.about.get("scores") == "risk" and ((values < 0) | (values > 1)).any():
        return None
    features = Features(columns.names, values, columns.levels)
    if saved.model.encoding.has_undefined(features):
        return None
    return doubt(saved, Matched(features, {}))


def _is_plain_number(value: object) -> TypeGuard[float]:
    return (type(value) is int or type(value) is float) and abs(value) < _LARGEST_PLAIN


def study_patients(saved: SavedModel, checked: Checked, explain: bool) -> list[PatientRisk]:
    model, features, kind = saved.model, checked.features, kind_named(saved.kind)
    bounds = model.intervals(features) if explain else None
    shares, unit = None, reason_unit(kind)
    if explain and model.can_explain:
        shares = model.contributions(features, kind.explained_score)
    return [
        PatientRisk(
            **kind.patient_fields(saved.labels, risk) | _ends(bounds, row),
            reasons=() if shares is None else _reasons(model.columns.all_names, shares[row], unit),
            warnings=tuple(_warnings(saved, checked, row)),
        )
        for row, risk in enumerate(model.risks(features).tolist())
    ]


def _ends(bounds: Sequence[np.ndarray] | None, row: int) -> dict[str, Any]:
    return {"low": _known(bounds[0][row]), "high": _known(bounds[1][row])} if bounds else {}


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _reasons(names: Sequence[str], shares: np.ndarray, unit: str) -> tuple[Reason, ...]:
    shares = np.nan_to_num(shares)
    largest = np.argsort(-np.abs(shares), kind="stable")[:MOST_REASONS]
    return tuple(
        Reason(names[at], **{unit: float(shares[at])}) for at in largest if abs(shares[at]) > 1e-12
    )


def _warnings(saved: SavedModel, checked: Checked, row: int) -> Iterator[str]:
    columns, scale = saved.model.columns, 100 if saved.about.get("percent") else 1
    noun = kind_named(saved.kind).words.prediction
    outside = checked.doubts["outside"][row].nonzero()[0]
    for at in outside[:_MOST_RANGES_SPELLED]:
        yield (
            f"{listing([columns.names[at]])} is outside the training range, "
            f"{scale * columns.low[at]:g} to {scale * columns.high[at]:g}, so the {noun} is a "
            "guess. Check the units."
        )
    for places, sentence in (
        (outside[_MOST_RANGES_SPELLED:], "Also outside the training range: {}."),
        (
            checked.doubts["unseen"][row].nonzero()[0],
            "The model never saw the category given for {}, and treated it as missing.",
        ),
        (checked.missing[row].nonzero()[0], _gap_sentence(saved, noun)),
    ):
        if places.size:
            yield sentence.format(listing(columns.names[at] for at in places))
    if unlisted := [name for name, rows in checked.unlisted.items() if rows[row]]:
        yield f"The model does not list this {listing(unlisted)}, and took it for the reference."
    yield from kind_named(saved.kind).horizon_warnings(saved)
    if saved.about.get("unlabelled"):
        yield "The model had no known negatives, so its risks rest on an assumed prevalence."


def _gap_sentence(saved: SavedModel, noun: str) -> str:
    if "scores" in saved.about or not saved.model.encoding.fills_gaps:
        return f"There is no {noun} without {{}}."
    return f"No value was given for {{}}. The {noun} may change much when that is known."
