"""One of several levels that have an order, such as a grade or a score of disability."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, listing
from bedside.fitted.formula import Formula, log_odds
from bedside.fitted.grades import CumulativeLogit
from bedside.fitted.method import Method
from bedside.fitted.model import Model
from bedside.learners.findings import Fitted
from bedside.metrics import grades
from bedside.metrics.assessment import Plan
from bedside.modelfile import SavedModel
from bedside.outcomes.classes import SeveralClasses
from bedside.outcomes.continuous.leaks import likely_leaks
from bedside.outcomes.findings import EvaluationStudy, ValidatedStudy
from bedside.outcomes.kind import Options, Outcome, Words
from bedside.outcomes.measured.kind import MeasuredKind
from bedside.outcomes.measured.report import OwnAccount
from bedside.outcomes.ordinal import assumption, measures, reading, report
from bedside.outcomes.ordinal.target import Grades
from bedside.studies.cautions import ENOUGH_EVENTS, class_sizes
from bedside.studies.checks import Concern
from bedside.studies.study import OutcomeRecord
from bedside.tables import Table
from bedside.tables.categories import LabelIndex
from bedside.targets import Target
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveScales
from bedside.validation.sample import Sample

_ODDS = "learners.ordinal.proportional_odds"
LEARNERS = {
    "auto": Method(
        "learners.ordinal.auto.AutoGrade",
        "the mean of ridge proportional odds, the same on splines, and shallow gradient boosting",
    ),
    "ordinal": Method(f"{_ODDS}.ProportionalOdds", "proportional odds regression"),
    "ridge": Method(f"{_ODDS}.RidgeOdds", "ridge proportional odds regression"),
    "splines": Method(
        f"{_ODDS}.SplineOdds", "ridge proportional odds regression on restricted cubic splines"
    ),
    "boosting": Method(
        "learners.ordinal.auto.BoostedOdds", "proportional odds on a score from gradient boosting"
    ),
}
_ENOUGH_ROWS = 100


class Ordinal(MeasuredKind, SeveralClasses):
    learners: ClassVar = LEARNERS
    plain = "ordinal"
    null_prediction = "share of each level"
    measures = measures.MEASURES
    words = Words(score="Held-out c-index", curve="risk of a level or above", has_order=True)
    curve_scales = CurveScales("c", "c-index", 0.5, "rps", "RPS")
    refusals: ClassVar = {
        option: f"--{option} needs an outcome with two classes. Leave it out."
        for option in ("positive", "thresholds", "prevalence", "calibrator")
    } | {"select": "--select needs unordered classes. Name the columns with --features."}

    def read(self, table: Table, column: str, options: Options) -> Outcome:
        return reading.read_levels(table, column, options.order, hasattr(options, "predictions"))

    def read_alike(self, table: Table, record: OutcomeRecord, options: Options) -> Outcome:
        source = f"the training rows ({listing(record.labels, reading.MOST_LEVELS)})"
        return reading.as_levels(table, table.find(record.column, "--test"), record.labels, source)

    def options_for(self, saved: SavedModel, table: Table, options: Options) -> Options:
        return replace(options, order=options.order or saved.labels)

    def aligned(self, saved: SavedModel, record: OutcomeRecord) -> tuple[SavedModel, list[str]]:
        places = list(map(LabelIndex(saved.labels).place, record.labels))
        if None in places or places != sorted(places):  # type: ignore[type-var]
            raise InputError(
                f"The model's levels are {listing(saved.labels, 20)}. Leave out --order."
            )
        return saved, []

    def check_complete(self, record: OutcomeRecord, target: Target, where: str) -> None:
        if len(target) < 2 or target.y.min() == target.y.max():
            raise InputError(f"{where}: the complete rows do not hold two different levels.")

    def leaks(self, sample: Sample) -> list[Concern]:
        return likely_leaks(sample.features, sample.target.y)

    def is_few(self, target: Target) -> bool:
        return len(target) < _ENOUGH_ROWS

    def performance(
        self, record: OutcomeRecord, held: HeldOut, name: str, estimates: dict[str, Any], plan: Plan
    ) -> Any:
        cuts = measures.at_each_cut(held, name, record.labels, plan)
        return measures.GradePerformance(n=int(held.tested.sum()), **estimates, cuts=cuts)

    def cautions(
        self, target: Target, patients: Integers | None, models: Mapping[str, Any]
    ) -> Iterator[str]:
        cuts = enumerate(next(iter(models.values())).cuts, target.y.min() + 1)
        sides = {label: class_sizes(1 * (target.y >= at), patients).min() for at, label in cuts}
        noun = "rows" if patients is None else "patients"
        if thin := [label for label, rows in sides.items() if rows < ENOUGH_EVENTS]:
            yield (
                f"Under {ENOUGH_EVENTS} {noun} lie on one side of {report.the_cuts(thin)}, so "
                "calibration there is known only roughly."
            )

    def examine(self, sample: Sample, finals: Mapping[str, Fitted], chosen: str) -> dict[str, Any]:
        assert isinstance(sample.target, Grades)
        return {"proportional_odds": assumption.proportionality(sample, sample.target.labels)}

    def own_account(
        self, study: EvaluationStudy | ValidatedStudy, shown: Mapping[str, Any]
    ) -> OwnAccount:
        return report.own_account(study, shown)

    def equation_ending(self, study: Any) -> list[str]:
        return report.equation_ending(study)

    def from_sum(
        self, intercepts: Floats, model: Model, particulars: Mapping[str, Any]
    ) -> Formula | str:
        return CumulativeLogit(intercepts)

    def explained_score(self, predictions: Floats) -> Floats:
        """The cuts' mean log-odds. Under proportional odds, a feature moves them all alike."""
        return log_odds(grades.at_least(predictions)).mean(axis=1)

    def spreadsheet_ending(self, study: Any, cell: str) -> dict[str, str]:
        return report.spreadsheet_ending(study, cell)

    def effect_curves(self, labels: Sequence[str], predictions: Floats) -> dict[str, Floats]:
        cuts = zip(labels[1:], grades.at_least(predictions).T, strict=True)
        return {f"≥ {label}": risks for label, risks in cuts}
