"""The saved model as a nomogram and in whole points, and what the rounding costs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bedside import progress
from bedside.arrays import Floats
from bedside.commands.fit.equation import ModelEquation
from bedside.commands.fit.points.nomogram import Nomogram, nomogram
from bedside.commands.fit.points.parts import NoPoints, parts_of
from bedside.commands.fit.points.score import ScoreItem, sheet
from bedside.errors import InputError
from bedside.fitted.formula import Formula
from bedside.fitted.model import Model
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import Estimate
from bedside.outcomes.design import Design
from bedside.parallel import generator
from bedside.validation.held_out import all_tested
from bedside.validation.sample import Sample

_FEWEST_ROWS, _ROWS_CHECKED, _ROWS_COMPARED = 10, 200, 20_000
_SAME = 1e-6


@dataclass(frozen=True)
class Total:
    points: int
    n: int
    """The complete rows that have this total."""
    predictions: dict[str, float]


@dataclass(frozen=True)
class Loss:
    equation: float
    score: float
    difference: Estimate
    """Score less equation."""


@dataclass(frozen=True)
class Rounding:
    """On complete rows of the development data. A gap is between a row's two predictions."""

    n: int
    mean_gap: float
    gap_95: float
    largest_gap: float
    measures: dict[str, Loss]


@dataclass(frozen=True)
class PointScore:
    """The equation's terms add up to about `sum_at_zero` + `unit` × total points."""

    items: tuple[ScoreItem, ...]
    unit: float
    sum_at_zero: float
    totals: tuple[Total, ...]
    rounding: Rounding


def by_hand(
    design: Design,
    sample: Sample,
    model: Model,
    equation: ModelEquation | None,
    particulars: Mapping[str, Any],
    plan: Plan,
) -> dict[str, Any]:
    """Fields of the result. `equation` is None unless it is the saved model's."""
    try:
        drawn, score = _both(design, sample, model, equation, particulars, plan)
    except NoPoints as reason:
        return {"nomogram": None, "point_score": None, "why_no_points": str(reason)}
    return {"nomogram": drawn, "point_score": score, "why_no_points": None}


def _both(
    design: Design,
    sample: Sample,
    model: Model,
    equation: ModelEquation | None,
    particulars: Mapping[str, Any],
    plan: Plan,
) -> tuple[Nomogram, PointScore]:
    kind = design.kind
    if equation is None:
        raise NoPoints(kind.why_no_equation.format(kind.plain))
    intercepts = [term.coefficient.value for term in equation.terms[: equation.intercepts]]
    if isinstance(link := kind.from_sum(np.array(intercepts), model, particulars), str):
        raise NoPoints(link)
    encoding, weights = equation.encoding, np.array(equation.weights)
    parts = parts_of(encoding, weights, sample.features)
    rows = np.flatnonzero(~np.isnan(encoding.columns.values_of(sample.features)).any(axis=1))
    if rows.size < _FEWEST_ROWS:
        raise NoPoints(f"points need every value, and under {_FEWEST_ROWS} rows have them all")
    sample = sample.take(rows)
    sums = encoding.matrix(sample.features) @ weights
    mine = link(sums[:_ROWS_CHECKED, None])
    saved = model.risks(sample.features.take(slice(_ROWS_CHECKED))).reshape(len(mine), -1)
    if not np.allclose(mine, saved[:, : mine.shape[1]], rtol=_SAME, atol=_SAME):
        raise NoPoints("a further step, such as a calibrator, follows its equation")

    def predict(sums: Floats) -> dict[str, Floats]:
        curves = kind.effect_curves(design.outcome.labels or ("",), found := link(sums[:, None]))
        return curves if found.shape[1] > 1 else {kind.words.prediction: found[:, 0]}

    whole = sheet(parts, rows, sums)
    zero = float(np.average(sums - whole.unit * whole.totals, weights=sample.target.weights))
    possible = np.arange(whole.highest + 1)
    table = predict(zero + whole.unit * possible)
    counts = np.bincount(whole.totals.astype(np.int64), minlength=possible.size)
    totals = tuple(
        Total(at, int(counts[at]), {title: float(each[at]) for title, each in table.items()})
        for at in possible.tolist()
    )
    rounded = zero + whole.unit * whole.totals
    near, exact = predict(rounded), predict(sums)
    gaps = np.max([np.abs(near[title] - exact[title]) for title in exact], axis=0)
    losses = _losses(design, sample, link, {"score": rounded, "equation": sums}, plan)
    most, worst = np.quantile(gaps, [0.95, 1]).tolist()
    cost = Rounding(rows.size, float(gaps.mean()), most, worst, losses)
    return (
        nomogram(parts, sums, predict, kind.words.is_risk),
        PointScore(whole.items, whole.unit, zero, totals, cost),
    )


def _losses(
    design: Design, sample: Sample, link: Formula, sums: Mapping[str, Floats], plan: Plan
) -> dict[str, Loss]:
    kind = design.kind
    if design.candidates.null is None:
        return {}  # The measures would take unlabelled rows for negatives.
    rows = np.sort(generator(plan.seed, 5, 0).permutation(len(sample))[:_ROWS_COMPARED])
    target, patients = (
        sample.target.take(rows),
        None if sample.groups is None else sample.groups[rows],
    )
    try:
        kind.check_complete(design.outcome, target, "")
    except InputError:
        return {}
    predictions = {name: link(each[rows, None]) for name, each in sums.items()}
    if kind.has_net_benefit:
        predictions = {name: each[:, 0] for name, each in predictions.items()}
    plan = replace(plan, thresholds=(), simulate=False)
    plan = replace(plan, bootstrap=plan.bootstrap if kind.patient_replicates else 0)
    with progress.listening(None):
        found = kind.evaluate(design.outcome, all_tested(target, patients, predictions), (), plan)
    return {
        key: Loss(
            getattr(found.models["equation"], key).value,
            getattr(found.models["score"], key).value,
            getattr(found.comparisons[0], f"{key}_difference"),
        )
        for key in kind.compared_titles
    }
