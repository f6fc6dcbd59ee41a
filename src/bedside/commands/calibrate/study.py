"""Repair a model's risks, and judge the repair on rows that it was not fitted to."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bedside import splits
from bedside.arrays import Floats, Integers
from bedside.calibrators.names import as_model
from bedside.commands.calibrate.cross_fitting import cross_fitted, out_of_fold
from bedside.commands.calibrate.options import CalibrateOptions
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Features
from bedside.fitted.formula import Formula
from bedside.metrics.assessment import Plan
from bedside.modelfile import SavedModel
from bedside.outcomes import characteristics
from bedside.outcomes.reading import at_prevalence, read_outcome, weighting
from bedside.outcomes.repair import Repair, RepairStudy
from bedside.studies import lists, risks
from bedside.studies.repeats import dependent_rows
from bedside.studies.suspects import disguised, suspect_codes
from bedside.studies.table_one import TableOne
from bedside.tables import Table
from bedside.targets import Target
from bedside.unrecorded import Unrecorded
from bedside.validation import scheme
from bedside.validation.sample import Sample

_CURVE_POINTS = 201


@dataclass(frozen=True, kw_only=True)
class CalibrationStudy(RepairStudy):
    description: Unrecorded[str]
    characteristics: Unrecorded[TableOne]
    curve: Unrecorded[pl.DataFrame | None]
    """The saved map from score to risk."""
    saved: Unrecorded[SavedModel]
    out_of_fold: Unrecorded[pl.DataFrame]


@dataclass(frozen=True)
class _CrossFitting:
    repair: Repair
    method: str
    scale: str
    scores: Floats
    target: Target

    def fit(self, rows: Integers | slice) -> Formula:
        return self.repair.learn(self.method, self.scale, self.scores[rows], self.target.take(rows))

    def held_out(self, train: Integers, test: Integers) -> Floats:
        return self.fit(train)(self.scores[test, None])[:, 0]


def study_calibration(table: Table, options: CalibrateOptions) -> CalibrationStudy:
    outcome, patient, method = options.outcome, options.patient, options.method
    column = table.names[-1] if outcome is None else table.find(outcome, "--outcome")
    kind, observed = read_outcome(table, column, options)
    if kind.repair is None:
        raise InputError(
            f"calibrate repairs the risks of an event, but {listing([column])} is "
            f"{observed.record.kind}. Judge its predictions with evaluate, fit "
            "a new model to these patients, or update a saved one with --model-file."
        )
    repair, record = kind.repair.make(), observed.record
    description = repair.description(method, record)
    patient = None if patient is None else table.find(patient, "--patient")
    name, aside = _score_column(
        table, options.predictions, {column, *observed.other_columns}, patient
    )
    read = risks.read_scores(table, name, options.percent)
    kept, warnings = risks.complete_rows(table, observed.known, column, {name: read.values})
    kept &= observed.usable
    target, scores = observed.target.take(kept), read.values[kept]
    y = target.strata
    groups = None if patient is None else risks.read_patients(table, patient, kept)
    if y.min() == y.max() or splits.rarest_count(y, groups) < 2:
        raise InputError(
            f"{table.origin.name}, column {listing([column])}: a repair cannot be judged on other "
            "patients than it was fitted to without at least two events and two non-events."
        )
    if aside:
        remedy = "To repair another column, name it with --predictions."
        warnings.append(f"Left aside: {risks.left_aside(aside)}. {remedy}")
    if groups is None:
        warnings += dependent_rows(table, kept, column, read.values)
    warnings += disguised(suspect_codes(table, [name]))
    kind.check_complete(record, target, f'{table.origin.name}, column "{column}"')
    thresholds = risks.read_thresholds(options.thresholds, True)
    plan = Plan(thresholds=thresholds, seed=options.seed, jobs=options.jobs)
    target = at_prevalence(kind, target, options)
    sample = Sample(Features((name,), scores[:, None]), target, groups)
    validation = scheme.cross_validation(sample)
    job = _CrossFitting(repair, method, "risk" if read.is_risk else "margin", scores, target)
    held = cross_fitted(job, scores, sample, validation, plan.seed)
    fitted = job.fit(slice(None))
    found = repair.judge(record, held, fitted, plan, read.is_risk)
    warnings += [*observed.warnings, *filter(None, [read.warning]), *found.warnings]
    if found.log_loss_change.low > 0 or found.brier_change.low > 0:
        warnings.append("The repair makes held-out risks worse. Keep the original ones.")

    about = {
        "command": "calibrate",
        "model": method,
        "description": description,
        "n": y.size,
        "fitted_on": table.origin.sha256,
        **repair.about(target),
        **kind.remembered(record, target),
        "weighted": target.weights is not None,
        "scores": job.scale,
        "percent": options.percent and read.is_risk,
    }
    grid = np.linspace(scores.min(), scores.max(), _CURVE_POINTS)
    grid = np.unique(np.r_[grid, np.quantile(scores, np.linspace(0, 1, _CURVE_POINTS))])
    return CalibrationStudy(
        **vars(replace(found, warnings=tuple(warnings))),
        inputs=(table.origin,),
        outcome=record,
        predictions=name,
        method=method,
        n=y.size,
        events=int(y.sum()),
        rows_left_out=table.rows - y.size,
        patients=None if groups is None else np.unique(groups).size,
        weighting=weighting(target.weights, options.weights, options.prevalence),
        validation=validation,
        description=description,
        characteristics=characteristics.of_predictions(
            table,
            kept,
            {name: scores},
            (),
            [column, *observed.other_columns, patient],
            characteristics.by_outcome(kind, record, target),
        ),
        curve=pl.DataFrame({"score": grid, "risk": fitted(grid[:, None])[:, 0]}),
        saved=SavedModel(as_model(fitted, name, scores), column, record.labels, about, record.kind),
        out_of_fold=out_of_fold(kind, record, held, kept),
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
