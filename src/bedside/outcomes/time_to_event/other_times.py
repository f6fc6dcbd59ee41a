"""A saved model at times other than the horizon at which it was validated."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, in_words, listing
from bedside.fitted.features import Features
from bedside.fitted.hazards import hazards_in, risks_by, with_horizon
from bedside.fitted.model import Model
from bedside.fitted.terms import as_terms
from bedside.metrics.survival.groups import round_times
from bedside.modelfile import SavedModel
from bedside.outcomes.findings import PatientCurve
from bedside.outcomes.time_to_event import saved_follow_up
from bedside.outcomes.time_to_event.durations import duration, read_duration, shown_in
from bedside.outcomes.time_to_event.reading import CALENDAR_SLACK, horizon_range

_CURVE_POINTS = 121


def at_horizon(saved: SavedModel, typed: str) -> SavedModel:
    record, found = saved_follow_up.record(saved), hazards_in(saved.model.formula)
    horizon = read_duration(typed, record.unit)
    if horizon == record.horizon:
        return saved
    if only := only_times(saved):
        near = [time for time in only if abs(horizon / time - 1) <= CALENDAR_SLACK]
        if not near:
            raise InputError(
                "--horizon: this model knows risks only by "
                f"{in_words(duration(time, record.unit) for time in only)}. For other times, it "
                "must be one that fit saved, or that calibrate --model-file gave a new baseline."
            )
        return _moved(saved, near[0])
    everyone = found[0].baselines[-1]
    first, last = everyone.times[everyone.jumps[:, 0] > 0][0], everyone.follow_up
    slack = CALENDAR_SLACK if typed[-1].isalpha() else 0
    if not first <= horizon <= last * (1 + slack):
        fault = "before the first event" if horizon < first else "past the last follow-up"
        raise InputError(
            f"--horizon: {duration(horizon, record.unit)} is {fault} of the patients from whom "
            f"the model was learnt. {horizon_range(first, last, record.unit)}"
        )
    return _moved(saved, min(horizon, last))


def only_times(saved: SavedModel) -> list[float]:
    """Those by which a model knows risks, if it has no curve."""
    alone = [] if hazards_in(saved.model.formula) else [saved.about["follow_up"]["horizon"]]
    return saved.about.get("only_times", alone)


def other_horizons(saved: SavedModel) -> str:
    record, only = saved_follow_up.record(saved), only_times(saved)
    if only:
        times = in_words(duration(time, record.unit) for time in only)
        return f"This model knows risks only by {times}." if len(only) > 1 else ""
    if record.unit:
        return f"In {record.unit}, or like 3y."
    return f"A number in the unit of {listing(record.time)}."


def _moved(saved: SavedModel, horizon: float) -> SavedModel:
    model = replace(saved.model, formula=with_horizon(saved.model.formula, horizon))
    kept = saved.about["follow_up"] | {"horizon": horizon}
    return replace(saved, model=model, about=saved.about | {"follow_up": kept})


def horizon_warnings(saved: SavedModel) -> Iterator[str]:
    record = saved_follow_up.record(saved)
    if not hazards_in(saved.model.formula):
        return
    if record.horizon > saved.about["follow_up"]["few_at_risk_from"]:
        yield (
            f"Fewer than {saved_follow_up.FEW_AT_RISK} of the patients from whom the model was "
            f"learnt were still at risk at {duration(record.horizon, record.unit)}, so risks by "
            "then are unsure."
        )
    yield from short_strata(strata_follow_up(saved.model), record.horizon, record.unit)


def strata_follow_up(model: Model) -> dict[str, float]:
    """The longest in each stratum."""
    baselines = hazards_in(model.formula)[0].baselines[:-1]
    named = zip(stratum_names(model), baselines, strict=False)
    return {str(name): baseline.follow_up for name, baseline in named}


def short_strata(follow_up: Mapping[str, float], horizon: float, unit: str | None) -> Iterator[str]:
    if short := [name for name, longest in follow_up.items() if longest < horizon]:
        yield (
            f"Follow-up ends before {duration(horizon, unit)} where {listing(short, 4)}. There the "
            "risk is that by the end of follow-up, which is too low. Choose an earlier horizon."
        )


def patient_curve(saved: SavedModel, patient: Features) -> PatientCurve | None:
    """It ends where few were left at risk, or at the horizon if that is later."""
    if only_times(saved):
        return None
    found = hazards_in(saved.model.formula)
    record, terms = saved_follow_up.record(saved), saved.model.encoding.matrix(patient)
    followed = found[0].baselines[found[0].stratum_of(terms)[0]].follow_up
    end = max(record.horizon, min(saved.about["follow_up"]["few_at_risk_from"], followed))
    unit, length = shown_in(record.unit, end)
    marks = round_times(end, length)
    times = np.unique(np.r_[np.linspace(0, end, _CURVE_POINTS), marks, record.horizon])
    model = saved.model
    risks = model.averaged(
        lambda rows: risks_by(model.formula, model.encoding.matrix(rows), times), patient
    )[0]
    if np.isnan(risks).any():
        return None
    return PatientCurve(
        unit or f"in the unit of {listing(record.time)}",
        dict(zip((times / length).tolist(), risks.tolist(), strict=True)),
        tuple((marks / length).tolist()),
        record.horizon / length,
    )


def stratum_names(model: Model) -> list[str | None]:
    """One for each baseline, the last being that of all patients together."""
    hazards, encoding = hazards_in(model.formula)[0], model.encoding
    if not hazards.strata.size:
        return [None]
    every = as_terms(encoding).terms
    terms = [every[at] for at in hazards.strata]

    def value(column: str, pattern: Floats) -> str:
        flags = {
            term.level: flag
            for term, flag in zip(terms, pattern, strict=True)
            if term.column == column and term.operation == "level"
        }
        gap = (t.column == column and t.operation == "missing" for t in terms)
        if pattern[list(gap)].any() or not set(flags.values()) <= {0, 1}:
            return f"{column} is missing"
        # The reference level has no flag.
        level = max(encoding.columns.levels[column], key=lambda level: flags.get(level, 0.5))
        return f"{column} = {level}"

    columns = dict.fromkeys(term.column for term in terms if term.column)
    return [*(", ".join(value(c, each) for c in columns) for each in hazards.patterns), "any other"]
