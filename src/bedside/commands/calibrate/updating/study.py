"""Update a saved model, and judge the update on patients that it was not fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from bedside import splits
from bedside.calibrators.horizon import log_hazard_line
from bedside.commands.applied_model import AppliedModel
from bedside.commands.calibrate.cross_fitting import cross_fitted, out_of_fold
from bedside.commands.calibrate.study import CalibrationStudy
from bedside.commands.calibrate.updating import equation, steps
from bedside.commands.calibrate.updating.updater import CLOSED_TEST, UpdatedModel, Updater
from bedside.commands.written_model import written_terms
from bedside.errors import InputError, listing
from bedside.fitted.formula import chain
from bedside.metrics.assessment import Plan
from bedside.modelfile import SavedModel
from bedside.outcomes import characteristics
from bedside.outcomes.measured.repair import repair_of
from bedside.outcomes.names import kind_named
from bedside.outcomes.reading import at_prevalence, read_outcome, weighting
from bedside.outcomes.time_to_event.aligning import unit_that_fits
from bedside.studies import risks
from bedside.studies.repeats import dependent_rows
from bedside.studies.study import GraveWarning, OutcomeRecord
from bedside.targets import Target
from bedside.validation import scheme
from bedside.validation.sample import Sample

_DESCRIPTIONS = {
    "intercept": "a new {baseline}",
    "logistic": "a new {baseline} and slope",
    "refit": "refitting every coefficient",
    CLOSED_TEST: "the closed test",
}
_CHOSEN = {
    step: name
    for name, step in (
        ("intercept", steps.INTERCEPT),
        ("logistic", steps.RECALIBRATION),
        ("refit", steps.REFIT),
    )
}
_OUTDATED = ("auc", "validated", "validation", "unlabelled", "class_counts")
_ENOUGH_FOR_A_TERM = 10
# A flatter line would also flatten the curve of risk over time.
_LEAST_SLOPE_OVER_TIME = 0.25


@dataclass(frozen=True)
class ClosedTest:
    tests: list[steps.ClosedTestRow]
    chosen: str


def study_update(applied: AppliedModel) -> CalibrationStudy:
    table, options = applied.table, applied.options
    column, method = options.outcome, options.method
    kind, observed = read_outcome(table, column, options)
    record, repair = observed.record, repair_of(kind)
    kept, warnings = risks.complete_rows(
        table, observed.known, column, {applied.name: applied.predictions}
    )
    kept &= observed.usable
    target, features = observed.target.take(kept), applied.features.take(kept)
    kind.check_complete(record, target, f'{table.origin.name}, column "{column}"')
    target, groups = at_prevalence(kind, target, options), None
    if options.patient is not None:
        groups = risks.read_patients(table, table.find(options.patient, "--patient"), kept)
    before = applied.predictions[kept]
    if groups is None:
        first = applied.predictions.reshape(table.rows, -1)[:, 0]
        warnings += dependent_rows(table, kept, column, first)
    is_simple = groups is None and target.weights is None
    if method == CLOSED_TEST and not is_simple:
        raise InputError(
            "The closed test needs independent patients of equal weight. With --patient, --weights "
            "or --prevalence, choose --method intercept, logistic or refit."
        )
    updater = Updater.of(applied.saved, method, features, target)
    if kind.has_net_benefit and splits.rarest_count(target.strata, groups) < 2:
        raise InputError(
            f"{table.origin.name}, column {listing([column])}: an update cannot be judged on other "
            "patients than it was fitted to without at least two events and two non-events."
        )
    final = updater.fit(slice(None))
    plan = Plan(
        thresholds=risks.read_thresholds(options.thresholds, True),
        seed=options.seed,
        jobs=options.jobs,
    )
    sample = Sample(features, target, groups)
    validation = scheme.cross_validation(sample)
    held = cross_fitted(updater, before, sample, validation, plan.seed)
    found = repair.judge(record, held, chain(), plan, True)
    warnings += [*observed.warnings, *found.warnings, *_warnings(updater, final)]
    if found.log_loss_change.low > 0 or found.brier_change.low > 0:
        warnings.append("The update makes held-out risks worse. Keep the original model.")

    def described(name: str) -> str:
        words = _DESCRIPTIONS.get(name) or repair.description(name, record)
        return words.format(baseline="baseline risk" if kind.has_strata else "intercept")

    done = described(_CHOSEN[final.step.name] if final.step else method)
    saved = _saved(applied, final, record, target, done)
    particulars = equation.particulars(applied.saved, saved, final, is_simple)
    if final.tests:
        particulars["closed_test"] = ClosedTest(final.tests, particulars["update"].chosen)
    return CalibrationStudy(
        **vars(
            replace(
                found, particulars={**found.particulars, **particulars}, warnings=tuple(warnings)
            )
        ),
        inputs=(table.origin,),
        outcome=record,
        predictions=applied.name,
        method=method,
        n=len(target),
        events=kind.counts(record, target)[0],
        rows_left_out=table.rows - len(target),
        patients=None if groups is None else np.unique(groups).size,
        weighting=weighting(target.weights, options.weights, options.prevalence),
        validation=validation,
        description=described(method),
        characteristics=characteristics.of_predictions(
            table,
            kept,
            {applied.name: before},
            applied.predictors,
            [column, *observed.other_columns, options.patient],
            characteristics.by_outcome(kind, record, target),
        ),
        curve=None,
        saved=saved,
        out_of_fold=out_of_fold(kind, record, held, kept),
    )


def _saved(
    applied: AppliedModel, final: UpdatedModel, record: OutcomeRecord, target: Target, done: str
) -> SavedModel:
    old = applied.saved
    if final.model is old.model:
        return old
    kind = kind_named(old.kind)
    about: dict[str, Any] = {key: value for key, value in old.about.items() if key not in _OUTDATED}
    about |= {
        "command": "calibrate",
        "model": applied.options.method,
        "description": f"updating an earlier model with {done}",
        "n": len(target),
        "weighted": target.weights is not None,
        "updated_on": applied.table.origin.sha256,
        **repair_of(kind).about(target),
        **kind.remembered(record, target),
    }
    if kept := old.about.get("follow_up"):
        own = about["follow_up"]
        if final.step:
            about.pop("only_times", None)
            if kept["unit"] and not own["unit"]:
                own["unit"] = unit_that_fits(own["horizon"], [kept["horizon"]], kept["unit"])
        else:
            # The old baseline stays, in its own time. Only a line carries over to other times.
            about["follow_up"] = own | {
                key: kept[key] for key in ("unit", "horizon", "longest", "few_at_risk_from")
            }
            line = log_hazard_line(final.curve or chain())
            if line is None or line[1] < _LEAST_SLOPE_OVER_TIME:
                about["only_times"] = [kept["horizon"]]
    return SavedModel(final.model, record.column, record.labels, about, old.kind)


def _warnings(updater: Updater, final: UpdatedModel) -> Iterator[str]:
    if (step := final.step) is None:
        return
    if step.name == steps.RECALIBRATION and step.change.values[1] <= -1:
        yield GraveWarning(
            "The new slope is not above 0, so the update reverses the model's order of patients. "
            "Check --positive, and the signs of the coefficients."
        )
    if step.name != steps.REFIT:
        if step.held.any():
            yield "The model orders these outcomes perfectly, so a weak prior holds its slope."
        return
    terms = written_terms(updater.saved.model)
    assert terms is not None
    if idle := list(compress(terms.term_names(), step.idle)):
        yield (
            f"These patients cannot estimate {listing(idle)}: each is constant here, or follows "
            "exactly from the terms before it. Such terms were not refitted."
        )
    if held := list(compress(terms.term_names(), step.held)):
        yield (
            f"No finite coefficient fits {listing(held)}, as when a level has no events. A weak "
            "prior holds it near the old one: do not quote it."
        )
    target = updater.target
    count = np.bincount(target.strata).min() if target.predicts_risks else len(target)
    if count < _ENOUGH_FOR_A_TERM * (~step.idle).sum():
        yield (
            f"There are few data for refitting {(~step.idle).sum():,} coefficients. Compare "
            "--method logistic, and see bedside size."
        )
