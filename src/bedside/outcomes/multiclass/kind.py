"""One of several classes that have no order."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, counted, listing
from bedside.learners.findings import Fitted
from bedside.metrics.assessment import Plan
from bedside.modelfile import SavedModel
from bedside.outcomes.binary.held_out import validation_warnings
from bedside.outcomes.classes import SeveralClasses, class_columns
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Evaluated, EvaluationStudy, Validated, ValidatedStudy
from bedside.outcomes.kind import Account, Options, Outcome
from bedside.outcomes.multiclass import measures, report
from bedside.studies.cautions import ENOUGH_EVENTS, class_sizes
from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import Members, Subgroup
from bedside.tables import Table, outcome_classes
from bedside.tables.categories import category_key
from bedside.targets import Classes, Target
from bedside.validation.fold_auc import fold_auc
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveFit, mean_auc, mean_of
from bedside.validation.refits import Refit
from bedside.validation.sample import Sample
from bedside.validation.scheme import FEWEST_OF_A_STRATUM, Scheme

MOST_CLASSES = 20


class Multiclass(SeveralClasses):
    plain = "ridge"
    refusals: ClassVar = {
        "thresholds": "--thresholds needs an outcome with two classes.",
        "positive": "--positive needs an outcome with two classes.",
        "prevalence": "--prevalence needs an outcome with two classes.",
    }
    bootstraps = False
    why_no_equation = "classes without an order have a sum each, so no one total gives their risks"

    def has_order(self, labels: Sequence[str]) -> bool:
        return all(label.isdecimal() for label in labels)

    def suits(self, table: Table, column: str, options: Options) -> bool:
        labels = outcome_classes(table, column).labels
        if options.positive is not None or len(labels) <= 2:
            return False
        # Beside one column of risks, a third value is likelier a slip than a class.
        return not hasattr(options, "predictions") or bool(
            class_columns(table.names, labels[: MOST_CLASSES + 1])
        )

    def read(self, table: Table, column: str, options: Options) -> Outcome:
        classes = outcome_classes(table, column)
        if len(classes.labels) < 3:
            raise InputError(
                f"{table.origin.name}, column {listing([column])} holds "
                f"{listing(classes.labels) or 'nothing'}, and this kind of outcome has at least "
                "three classes. Leave out --kind."
            )
        if len(classes.labels) > MOST_CLASSES:
            raise InputError(
                f"{table.origin.name}, column {listing([column])}: the outcome has "
                f"{len(classes.labels):,} values, and at most {MOST_CLASSES} classes can be "
                "modelled. Name the right column with --outcome."
            )
        rarest = int(classes.counts.argmin())
        if classes.counts[rarest] < FEWEST_OF_A_STRATUM:
            label = listing([classes.labels[rarest]])
            raise InputError(
                f"{table.where(int((classes.codes == rarest).argmax()), column)}: the outcome "
                f"holds {listing(classes.labels, 10)}, and {label} is in only "
                f"{counted(int(classes.counts[rarest]), 'row')}, where a class needs "
                f"{FEWEST_OF_A_STRATUM}. Correct it, or pass --missing {label} to leave it out."
            )
        return _coded(OutcomeRecord(column, "multiclass", classes.labels), classes.codes)

    def read_alike(self, table: Table, record: OutcomeRecord, options: Options) -> Outcome:
        column = table.find(record.column, "--test")
        classes = outcome_classes(table, column)
        if set(map(category_key, classes.labels)) != set(map(category_key, record.labels)):
            raise InputError(
                f"--test: {table.origin.name}, column {listing([column])} holds "
                f"{listing(classes.labels)}, but the classes are {listing(record.labels)}."
            )
        place = {category_key(label): code for code, label in enumerate(record.labels)}
        places = [place[category_key(label)] for label in classes.labels]
        return _coded(record, np.array([*places, -1])[classes.codes])

    def aligned(self, saved: SavedModel, record: OutcomeRecord) -> tuple[SavedModel, list[str]]:
        if set(map(category_key, record.labels)) != set(map(category_key, saved.labels)):
            raise InputError(
                f"Column {listing([record.column])} holds {listing(record.labels, 20)}, but the "
                f"model's classes are {listing(saved.labels, 20)}. Each must occur, and no other."
            )
        return saved, []

    def check_complete(self, record: OutcomeRecord, target: Target, where: str) -> None:
        if absent := [label for label, rows in self.counts(record, target)[1].items() if not rows]:
            raise InputError(f"{where}: no complete row has the outcome {listing(absent)}.")

    def evaluate(
        self, record: OutcomeRecord, held: HeldOut, subgroups: Sequence[Members], plan: Plan
    ) -> Evaluated:
        models, comparisons = measures.judge_classes(held, record.labels, plan)
        best = min(models, key=lambda name: models[name].log_loss.value)
        parts = measures.class_parts(held, record.labels, best, subgroups, plan, "Subgroups")
        warnings = tuple(_class_warnings(record.labels, held))
        return Evaluated(models=models, comparisons=comparisons, subgroups=parts, warnings=warnings)

    def evaluate_sites(
        self, record: OutcomeRecord, held: HeldOut, sites: Sequence[Members], plan: Plan
    ) -> tuple[Subgroup, ...]:
        return tuple(measures.whole_parts(held, record.labels, sites, plan))

    def evaluation_account(self, study: EvaluationStudy) -> Account:
        return report.evaluation_account(study)

    def validate(
        self, design: Design, held: HeldOut, refits: Sequence[Refit], final: Fitted, plan: Plan
    ) -> Validated:
        return measures.of_several_classes(design, held, plan)

    def log_likelihood(self, fitted: Fitted, sample: Sample) -> float:
        if fitted.method_used:
            return math.nan
        return -float(sample.target.losses(fitted.model.risks(sample.features)).sum())

    def held_out_score(self, held: HeldOut, name: str) -> float:
        each = (held.any_of([label]) for label in range(held.y.max() + 1))
        return float(np.mean([fold_auc(one, name).value for one in each]))

    def fit_warnings(
        self, design: Design, found: Validated, held: HeldOut, validation: Scheme
    ) -> Iterator[str]:
        yield from _class_warnings(design.outcome.labels, held)
        yield from validation_warnings(design, found, validation.method)

    def fit_account(self, study: ValidatedStudy) -> Account:
        return report.fit_account(study)

    def curve_measures(self, target: Target, predictions: Floats) -> CurveFit:
        outcomes = np.eye(predictions.shape[1], dtype=bool)[target.y]
        errors = np.square(predictions - outcomes).sum(axis=1)
        return CurveFit(
            mean_auc(outcomes.T, predictions.T, target.weights), mean_of(errors, target.weights)
        )

    def null_brier(self, target: Target) -> float:
        return float(1 - np.square(target.null_predictions(1)).sum())

    def curve_limits(self, sample: Sample, counts: Integers) -> Iterator[str]:
        yield (
            f"The outcome has {counts.shape[1]} classes, so the AUC is the mean of each against "
            "the rest, and the Brier score their sum. The calibration slope and the "
            "Hosmer-Lemeshow test need an outcome with two classes."
        )


def _coded(record: OutcomeRecord, codes: Integers) -> Outcome:
    return Outcome(record, Classes(codes, count=len(record.labels)), codes >= 0)


def _class_warnings(labels: Sequence[str], held: HeldOut) -> Iterator[str]:
    counts = class_sizes(held.y[held.tested], held.tested_groups, len(labels))
    noun = "row" if held.groups is None else "patient"
    yield (
        f"The outcome has {len(labels)} classes: {listing(labels, 20)}. If one of them means "
        "unknown, declare it with --missing."
    )
    if (rarest := int(counts.min())) < ENOUGH_EVENTS:
        yield (
            f"The rarest class has only {counted(rarest, noun)} to be judged "
            "on, so its estimates are imprecise and their intervals approximate."
        )
