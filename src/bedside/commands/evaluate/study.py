"""Judge predicted risks against outcomes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bedside.commands.evaluate import benefit, markers, out_of_fold, sites
from bedside.commands.evaluate.options import EvaluateOptions
from bedside.errors import InputError, listing
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.outcomes import characteristics
from bedside.outcomes.findings import EvaluationStudy
from bedside.outcomes.reading import read_outcome, weighting
from bedside.studies import lists, risks
from bedside.studies.repeats import dependent_rows
from bedside.studies.subgroups import find_subgroups
from bedside.studies.suspects import disguised, suspect_codes
from bedside.tables import Table
from bedside.validation.held_out import all_tested

FEWEST_REPLICATES, MOST_REPLICATES = 20, 20_000
_FEW_PATIENTS = 30
_FAR_RATIO, _FAR_GAP = 1.5, 0.1


def study_evaluation(
    table: Table, options: EvaluateOptions, predictors: Sequence[str] = ()
) -> EvaluationStudy:
    """`predictors` are those of a saved model, which Table 1 describes."""
    if folds := out_of_fold.recognise(table):
        folds, options = folds.settled(options)
        table = folds.one_line_for_each_row()
    named, prevalence = options.outcome, options.prevalence
    column = table.names[-1] if named is None else table.find(named, "--outcome")
    kind, outcome = read_outcome(table, column, options)
    grouping = lists.listed_columns(table, options.by, "--by")
    patient = None if options.patient is None else table.find(options.patient, "--patient")
    site = None if options.site is None else table.find(options.site, "--site")
    targets = markers.read_targets(kind, outcome.record.kind, options)
    own = {column, *outcome.other_columns}
    taken = {
        *own,
        *grouping,
        patient or column,
        site or column,
        *(folds.other_columns if folds else ()),
    }
    read = kind.read_predictions(folds.table if folds else table, outcome.record, options, taken)
    for flag, given in (("--scores", options.scores), ("--lower", options.lower)):
        if risky := set(lists.listed_columns(table, given, flag)) - {*read.scores_only}:
            raise InputError(
                f"{flag}: {listing(risky)} cannot be judged as a marker of a {outcome.record.kind} "
                f"outcome. Leave out {flag}, and name the models with --predictions."
            )
    if (lower := lists.listed_columns(table, options.lower, "--lower")) and folds:
        raise InputError("--lower is for markers, and this file holds held-out predictions.")
    read = markers.turned(read, lower)
    for name in own.intersection([*read.values, *grouping, patient, site]):
        raise InputError(
            f'"{name}" is the outcome, so it can have no other role. '
            "If the outcome is another column, name it with --outcome."
            if name == column
            else f'"{name}" is named by two options, and can have only one role.'
        )
    read = folds.by_model(read, kind.null) if folds else read

    kept, warnings = risks.complete_rows(table, outcome.known, column, read.values)
    kept &= outcome.usable
    rows = slice(None) if kept.all() else kept
    target = outcome.target.take(rows)
    kind.check_complete(outcome.record, target, f'{table.origin.name}, column "{column}"')
    patients = None if patient is None else risks.read_patients(table, patient, kept)
    members = find_subgroups(table, grouping, kept)
    centres = sites.members(table, site, kept)
    thresholds, of_markers = markers.read_thresholds(table, options.thresholds, read, lower)
    are_risks = [name for name in read.values if name not in read.scores_only]
    usual = 0 if patients is None else kind.patient_replicates
    plan = Plan(
        thresholds=thresholds,
        marker_thresholds=of_markers,
        lower=lower,
        prevalence=math.nan if prevalence is None else lists.proportion(prevalence, "--prevalence"),
        scores_only=read.scores_only,
        bootstrap=_replicates(options.bootstrap, usual),
        seed=options.seed,
        jobs=options.jobs,
    )

    patient_count = None if patients is None else np.unique(patients).size
    warnings += [*outcome.warnings, *read.warnings]
    if patients is None and not folds:
        warnings += dependent_rows(table, kept, column, next(iter(read.values.values())))
    amounts = [name for name in read.values if name in table.names]
    warnings += disguised(suspect_codes(table, [column, *amounts]))
    warnings += _resampling_warnings(patient_count, plan.bootstrap)
    origin, left_out = table.origin, table.rows - len(target)
    first = {name: each[rows, 0] if folds else each[rows] for name, each in read.values.items()}
    classes = characteristics.by_outcome(kind, outcome.record, target)
    as_read = {} if folds else {name: -x if name in lower else x for name, x in first.items()}
    described = characteristics.of_predictions(
        table, kept, as_read, filter(None, [site, *predictors, *grouping]), [*own, patient], classes
    )
    # The text of millions of cells takes as much memory as measuring does.
    del table

    held = all_tested(target, patients, first)
    held = folds.held_out(held, read.values, kept) if folds else held
    warnings += out_of_fold.limits(held)
    found = kind.evaluate(outcome.record, held, members, plan)
    points, doubts = markers.operating_points(kind, held, targets, lower)
    brief = replace(plan, thresholds=(), marker_thresholds={}, simulate=False)
    by_site = kind.evaluate_sites(outcome.record, held, centres, brief) if centres else ()
    pooled = sites.pooled(by_site)
    warnings += [
        *markers.without_thresholds(plan, options),
        *doubts,
        *sites.warnings(by_site, pooled),
    ]
    changes = benefit.differences(kind, held, are_risks, thresholds, found.event_rate)
    events, class_counts = kind.counts(outcome.record, target)
    # A saved model comes first, and its risks are no marker.
    warnings += _marker_hint(dict(list(found.models.items())[options.model_file is not None :]))
    if are_risks and found.event_rate:
        warnings += _other_prevalence(plan.prevalence, found.event_rate)
    return EvaluationStudy(
        **vars(replace(found, warnings=(*warnings, *found.warnings))),
        inputs=(origin,),
        outcome=outcome.record,
        n=len(target),
        events=events,
        class_counts=class_counts,
        characteristics=described,
        rows_left_out=left_out,
        columns_left_aside=read.aside,
        patients=patient_count,
        weighting=weighting(target.weights, options.weights),
        validation=out_of_fold.scheme_of(held),
        net_benefit_differences=tuple(changes),
        operating_points=points,
        sites=by_site,
        pooled=pooled,
        bootstrap=plan.bootstrap,
        prevalence=None if prevalence is None else plan.prevalence,
    )


def _replicates(asked: int | None, usual: int) -> int:
    if asked is None:
        return usual
    if (asked or usual) and not FEWEST_REPLICATES <= asked <= MOST_REPLICATES:
        raise InputError(
            f"--bootstrap takes {FEWEST_REPLICATES} to {MOST_REPLICATES:,} replicates, not {asked}."
        )
    return asked


def _marker_hint(models: Mapping[str, Any]) -> Iterator[str]:
    """A marker that stays below 1 passes for a risk, and is then far from calibrated."""
    if far := [name for name, model in models.items() if _is_far_off(model)]:
        yield (
            f"The values of {listing(far)} are far from the observed risks. If that is because "
            f"they measure a marker and are no probabilities, pass --scores {','.join(far)}."
        )


def _other_prevalence(stated: float, rate: Estimate) -> Iterator[str]:
    """In `fit` and `calibrate` the same option weights every figure, which invites a misreading."""
    if stated < rate.low / _FAR_RATIO or stated > rate.high * _FAR_RATIO:
        yield (
            "--prevalence changes only the predictive values. Calibration and net benefit are "
            f"those of these rows, of which {rate.value:.1%} had the event. If they are a "
            "case-control sample, give each row its weight with --weights."
        )


def _is_far_off(model: Any) -> bool:
    ratio, gap = (getattr(model, key, UNKNOWN) for key in ("observed_over_expected", "ici"))
    if ratio.excludes(1) and not 1 / _FAR_RATIO < ratio.value < _FAR_RATIO:
        return True
    return bool(gap.value > _FAR_GAP and gap.low > 0)


def _resampling_warnings(patients: int | None, replicates: int) -> Iterator[str]:
    if patients is not None and patients < _FEW_PATIENTS:
        yield f"With only {patients} patients to resample, the intervals may be too narrow."
    if 0 < replicates < 500:
        yield f"With {replicates} replicates the intervals' ends are rough. 2,000 is usual."
