"""Repair a model's risks, and judge the repair on rows that it was not fitted to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside import splits
from bedside.arrays import Floats, Integers
from bedside.calibrators.names import CALIBRATORS, as_model, calibrator
from bedside.commands.calibrate.options import CalibrateOptions
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Features
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import Estimate
from bedside.metrics.performance import Comparison, Performance
from bedside.modelfile import SavedModel
from bedside.outcomes.reading import at_prevalence, read_outcome, weighting
from bedside.parallel import generator, seeded_map
from bedside.solvers.weights import as_evidence
from bedside.splits import Split
from bedside.studies import lists, risks
from bedside.studies.cautions import cautions
from bedside.studies.repeats import dependent_rows
from bedside.studies.study import OutcomeRecord, Study, Weighting
from bedside.studies.suspects import disguised, suspect_codes
from bedside.tables import Table
from bedside.targets import Target
from bedside.unrecorded import Unrecorded
from bedside.validation import held_out, scheme
from bedside.validation.averaging import averaged, shifted
from bedside.validation.fold_auc import fold_auc
from bedside.validation.held_out import HeldOut
from bedside.validation.held_out_measures import plan_for, with_area
from bedside.validation.sample import Sample
from bedside.validation.scheme import Scheme

if TYPE_CHECKING:
    from bedside.calibrators.base import Calibrator

BEFORE, AFTER = "before", "after"
_CURVE_POINTS = 201


@dataclass(frozen=True, kw_only=True)
class CalibrationStudy(Study):
    outcome: OutcomeRecord
    predictions: str
    method: str
    n: int
    events: int
    rows_left_out: int
    patients: int | None
    weighting: Weighting | None
    validation: Scheme
    before: Performance
    after: Performance
    brier_change: Estimate
    log_loss_change: Estimate
    """After minus before, so that a repair that helps is below zero."""
    description: Unrecorded[str]
    curve: Unrecorded[pl.DataFrame]
    """The saved map from score to risk."""
    saved: Unrecorded[SavedModel]
    out_of_fold: Unrecorded[pl.DataFrame]


@dataclass(frozen=True)
class _CrossFitting:
    method: str
    kind: str
    scores: Floats
    target: Target

    def fit(self, rows: Integers | slice) -> "Calibrator":
        own = self.target.take(rows)
        counts = None if own.weights is None else as_evidence(own.weights, own.y)
        return calibrator(self.method, self.kind).fit(self.scores[rows], own.y, counts)


def study_calibration(table: Table, options: CalibrateOptions) -> CalibrationStudy:
    outcome, patient, method = options.outcome, options.patient, options.method
    description = CALIBRATORS[method].description
    column = table.names[-1] if outcome is None else table.find(outcome, "--outcome")
    kind, observed = read_outcome(table, column, options)
    if not kind.repairs:
        raise InputError(
            f"calibrate repairs the risks of an event, but {listing([column])} is a "
            f"{observed.record.kind} outcome. Fit a new model to these patients instead."
        )
    patient = None if patient is None else table.find(patient, "--patient")
    name, aside = _score_column(
        table, options.predictions, {column, *observed.other_columns}, patient
    )
    read = risks.read_scores(table, name, options.percent)
    kept, warnings = risks.complete_rows(table, observed.known, column, {name: read.values})
    kept &= observed.usable
    y, scores = observed.target.y[kept], read.values[kept]
    groups = None if patient is None else risks.read_patients(table, patient, kept)
    if y.min() == y.max() or splits.rarest_count(y, groups) < 2:
        raise InputError(
            f"{table.origin.name}, column {listing([column])}: a repair cannot be judged on other "
            "patients than it was fitted to without at least two events and two non-events."
        )
    warnings += filter(None, [risks.left_aside_sentence(aside, "--predictions")])
    if groups is None:
        warnings += dependent_rows(table, kept, column, read.values)
    warnings += disguised(suspect_codes(table, [name]))
    plan = plan_for(
        groups, risks.read_thresholds(options.thresholds, True), options.seed, options.jobs
    )
    target = at_prevalence(kind, observed.target.take(kept), options)
    sample = Sample(Features((name,), scores[:, None]), target, groups)
    validation = scheme.cross_validation(sample)
    job = _CrossFitting(method, "risk" if read.is_risk else "margin", scores, target)
    held = _cross_fitted(job, sample, validation, plan)
    before, after, change = _judged(held, plan, read.is_risk)

    fitted = job.fit(slice(None))
    about = {
        "command": "calibrate",
        "model": method,
        "description": description,
        "n": y.size,
        "class_counts": np.bincount(y).tolist(),
        "weighted": target.weights is not None,
        "scores": job.kind,
        "percent": options.percent and read.is_risk,
    }
    grid = np.linspace(scores.min(), scores.max(), _CURVE_POINTS)
    grid = np.unique(np.r_[grid, np.quantile(scores, np.linspace(0, 1, _CURVE_POINTS))])
    repeat, row = np.nonzero(held.fold >= 0)
    return CalibrationStudy(
        inputs=(table.origin,),
        warnings=(
            *warnings,
            *observed.warnings,
            *filter(None, [read.warning]),
            *_warnings(before, after, change, held),
        ),
        outcome=observed.record,
        predictions=name,
        method=method,
        n=y.size,
        events=int(y.sum()),
        rows_left_out=table.rows - y.size,
        patients=None if groups is None else np.unique(groups).size,
        weighting=weighting(target.weights, options.weights, options.prevalence),
        validation=validation,
        before=before,
        after=after,
        brier_change=change.brier_difference,
        log_loss_change=change.log_loss_difference,
        description=description,
        curve=pl.DataFrame({"score": grid, "risk": fitted.predict(grid)}),
        saved=SavedModel(as_model(fitted, name, scores), column, observed.record.labels, about),
        out_of_fold=pl.DataFrame(
            {
                "row": np.flatnonzero(kept)[row] + 1,
                "repeat": repeat + 1,
                "fold": held.fold[repeat, row] + 1,
                "outcome": y[row],
                BEFORE: scores[row],
                AFTER: held.risks[AFTER][repeat, row],
            }
        ),
    )


def _score_column(
    table: Table, predictions: str | None, taken: set[str], patient: str | None
) -> tuple[str, dict[str, str]]:
    """And why each of the others was left aside, if none was named."""
    names = lists.listed_columns(table, predictions, "--predictions")
    if both := taken.intersection([*names, patient]):
        raise InputError(
            f"{listing(both)} is the outcome or its weight, so it can have no other role."
        )
    others = {*taken, *filter(None, [patient])}
    names, aside = (names, {}) if names else risks.find_models(table, others)
    if len(names) > 1:
        raise InputError(
            f"One column is repaired at a time, and there are {counted(len(names), 'column')} of "
            f"risks or scores: {listing(names)}. Name one with --predictions."
        )
    return names[0], aside


def _cross_fitted(job: _CrossFitting, sample: Sample, validation: Scheme, plan: Plan) -> HeldOut:
    rounds = scheme.rounds(validation, sample, plan.seed)
    every = [split for splits in rounds for split in splits]
    parts = seeded_map(_repaired, job, every, seed=plan.seed, label="Validating")
    after = held_out.by_row(rounds, len(sample), parts)
    found = {AFTER: after, BEFORE: np.broadcast_to(job.scores, after.shape)}
    # A rising map ranks alike whatever rows it was fitted to, so one refit stands for them all.
    panel = held_out.choose_panel(sample.strata, generator(plan.seed, 2, 0))
    panel_risks = dict.fromkeys(found, job.scores[None, None, panel])
    fold = held_out.fold_numbers(rounds, len(sample))
    return HeldOut(validation.method, sample.target, sample.groups, fold, found, panel, panel_risks)


def _repaired(job: _CrossFitting, split: Split, _: np.random.Generator) -> Floats:
    return job.fit(split.train).predict(job.scores[split.test])


def _judged(
    held: HeldOut, plan: Plan, is_risk: bool
) -> tuple[Performance, Performance, Comparison]:
    """The scores were not fitted here, so `before` is just what `evaluate` finds.

    The AUC after is the AUC before, moved by the change within folds.
    """
    plan = replace(plan, scores_only=() if is_risk else (BEFORE,))
    repeats = [
        assess(
            held.y == 1,
            {n: risks[r] for n, risks in held.risks.items()},
            plan,
            held.groups,
            held.weights,
        )
        for r in range(len(held.fold))
    ]
    before = repeats[0].models[BEFORE]
    before = before if is_risk else replace(before, thresholds=())
    change = fold_auc(held, AFTER).value - fold_auc(held, BEFORE).value
    after = averaged([found.models[AFTER] for found in repeats])
    after = with_area(after, shifted(before.auc, before.auc.value + change, 0, 1))
    after = replace(after, auc_standard_error=before.auc_standard_error)
    return before, after, averaged([found.comparisons[0] for found in repeats])


def _warnings(
    before: Performance, after: Performance, change: Comparison, held: HeldOut
) -> Iterator[str]:
    found = cautions({BEFORE: before, AFTER: after}, held.y, held.groups)
    yield from (text for text in found if not text.startswith(f'"{AFTER}" has an AUC below'))
    if change.log_loss_difference.low > 0 or change.brier_difference.low > 0:
        yield "The repair makes held-out risks worse. Keep the original ones."
    if math.isinf(after.log_loss.value):
        yield "This method can give risks of exactly 0 or 1. The default, smooth, never does."
