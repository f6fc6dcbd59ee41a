"""Judge predicted risks against outcomes."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from bedside.arrays import Flags, Integers
from bedside.commands.evaluate.options import EvaluateOptions
from bedside.errors import InputError, counted, listing
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import Estimate, wilson_interval
from bedside.metrics.performance import Comparison
from bedside.outcomes.findings import EvaluationStudy
from bedside.studies import lists, risks
from bedside.studies.cautions import cautions
from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import assess_subgroups, find_subgroups, subgroup_warnings
from bedside.tables import Table, binary_outcome, looks_like_follow_up_time

PATIENT_REPLICATES = 2000
FEWEST_REPLICATES, MOST_REPLICATES = 20, 20_000
_FEW_PATIENTS = 30


def study_evaluation(table: Table, options: EvaluateOptions) -> EvaluationStudy:
    outcome, patient, prevalence = options.outcome, options.patient, options.prevalence
    positive = None if options.positive is None else str(options.positive)
    column = table.names[-1] if outcome is None else table.find(outcome, "--outcome")
    observed = binary_outcome(table, column, positive)
    grouping = lists.listed_columns(table, options.by, "--by")
    patient = None if patient is None else table.find(patient, "--patient")
    names, aside = (
        lists.listed_columns(table, options.predictions, "--predictions"),
        dict[str, str](),
    )
    if column in (*names, *grouping, patient):
        raise InputError(
            f'"{column}" is the outcome, so it can have no other role. '
            "If the outcome is another column, name it with --outcome."
        )
    risks.refuse_too_many(len(names))
    if not names:
        names, aside = risks.find_models(table, {column, *grouping, patient or column})

    read = {name: risks.read_scores(table, name, options.percent) for name in names}
    kept, warnings = risks.complete_rows(
        table, {column: observed.values} | {name: read[name].values for name in names}
    )
    events = observed.values[kept] == 1
    if events.all() or not events.any():
        raise InputError(
            f'{table.origin.name}, column "{column}": all {counted(events.size, "complete row")} '
            f"are {'events' if events.any() else 'non-events'}. Both outcomes are needed."
        )
    scores = {name: read[name].values[slice(None) if kept.all() else kept] for name in names}
    patients = None if patient is None else risks.read_patients(table, patient, kept)
    members = find_subgroups(table, grouping, kept)
    are_risks = [name for name in names if read[name].is_risk]
    plan = Plan(
        thresholds=risks.read_thresholds(options.thresholds, bool(are_risks)),
        prevalence=math.nan if prevalence is None else lists.proportion(prevalence, "--prevalence"),
        scores_only=set(names) - set(are_risks),
        bootstrap=_replicates(options.bootstrap, patients is not None),
        seed=options.seed,
        jobs=options.jobs,
    )

    patient_count = None if patients is None else np.unique(patients).size
    warnings += [read[name].warning for name in names if read[name].warning]
    warnings += _design_warnings(table, [column, *are_risks], aside, patient_count, plan.bootstrap)
    origin, rows = table.origin, table.rows
    # The text of millions of cells takes as much memory as measuring does.
    del table

    found = assess(events, scores, plan, patients)
    subgroups = tuple(assess_subgroups(members, events, scores, plan, patients))
    warnings += [
        *cautions(found.models),
        *_comparison_warnings(found.comparisons),
        *subgroup_warnings(subgroups, are_risks),
    ]
    return EvaluationStudy(
        inputs=(origin,),
        warnings=tuple(warnings),
        outcome=OutcomeRecord(column, "binary", observed.labels, observed.event),
        n=events.size,
        events=int(events.sum()),
        event_rate=_event_rate(events, patients),
        rows_left_out=rows - events.size,
        columns_left_aside=aside,
        patients=patient_count,
        bootstrap=plan.bootstrap,
        prevalence=None if prevalence is None else plan.prevalence,
        models=found.models,
        comparisons=found.comparisons,
        subgroups=subgroups,
    )


def _event_rate(events: Flags, patients: Integers | None) -> Estimate:
    """With patients, Wilson's interval for as many independent rows as theirs are worth."""
    rate, worth = events.mean(), float(events.size)
    if patients is not None:
        variance = (np.bincount(patients, events - rate) ** 2).sum() / events.size**2
        worth = min(worth, rate * (1 - rate) / variance) if variance else worth
    interval = wilson_interval(rate * worth, worth)
    return Estimate(rate, interval.low, interval.high)


def _replicates(asked: int | None, by_patient: bool) -> int:
    if asked is None:
        return PATIENT_REPLICATES if by_patient else 0
    if (asked or by_patient) and not FEWEST_REPLICATES <= asked <= MOST_REPLICATES:
        raise InputError(
            f"--bootstrap takes {FEWEST_REPLICATES} to {MOST_REPLICATES:,} replicates, not {asked}."
        )
    return asked


def _design_warnings(
    table: Table, used: list[str], aside: Mapping[str, str], patients: int | None, replicates: int
) -> Iterator[str]:
    if times := [n for n in table.names if n not in used and looks_like_follow_up_time(table, n)]:
        yield (
            f"{listing(times)} looks like a follow-up time. Every outcome is taken as known: "
            "censoring is not handled, so patients lost before the horizon bias these measures."
        )
    if patients is None:
        identifiers = [name for name, reason in aside.items() if reason == "identifier"]
        for name in identifiers:
            if (values := table.text(name).drop_nulls()).n_unique() < len(values):
                yield (
                    f'Values repeat in "{name}". If patients have several rows, the intervals are '
                    "too narrow: name their column with --patient."
                )
    else:
        yield (
            "The Hosmer-Lemeshow and Spiegelhalter tests, and the ranges expected under perfect "
            "calibration, treat rows as independent, which a patient's rows are not."
        )
        if patients < _FEW_PATIENTS:
            yield f"With only {patients} patients to resample, the intervals may be too narrow."
    if 0 < replicates < 500:
        yield f"With {replicates} replicates the intervals' ends are rough. 2,000 is usual."


def _comparison_warnings(comparisons: tuple[Comparison, ...]) -> Iterator[str]:
    if untested := [f"{c.first} and {c.second}" for c in comparisons if math.isnan(c.p)]:
        yield f"The AUCs of {listing(untested)} have no test: the difference has no variance."
