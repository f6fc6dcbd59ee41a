"""An amount, such as a blood pressure, a cost or a length of stay."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, listing
from bedside.fitted.amounts import Bounded, WithInterval
from bedside.fitted.formula import Formula, chain, line
from bedside.fitted.method import Method
from bedside.fitted.model import Model
from bedside.metrics.assessment import Plan
from bedside.outcomes.continuous import measures, reading, report
from bedside.outcomes.continuous.leaks import likely_leaks
from bedside.outcomes.findings import EvaluationStudy, ValidatedStudy
from bedside.outcomes.kind import ModelColumns, Options, Outcome, Words
from bedside.outcomes.measured.kind import MeasuredKind
from bedside.outcomes.measured.report import OwnAccount
from bedside.outcomes.multiclass.kind import MOST_CLASSES
from bedside.report.format import percent
from bedside.studies.cautions import one_for_each_patient
from bedside.studies.checks import Concern
from bedside.studies.study import OutcomeRecord
from bedside.tables import Categories, Table, looks_like_identifier, outcome_classes
from bedside.targets import Target
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveScales
from bedside.validation.sample import Sample

LEARNERS = {
    "auto": Method(
        "learners.continuous.auto.AutoAmount",
        "the mean of ridge regression, the same on splines, and shallow gradient boosting",
    ),
    "linear": Method("learners.continuous.linear.LeastSquares", "linear regression"),
    "ridge": Method("learners.continuous.penalised.RidgeAmount", "ridge regression"),
    "splines": Method(
        "learners.continuous.penalised.SplineAmount", "ridge regression on restricted cubic splines"
    ),
    "boosting": Method("learners.continuous.boosting.BoostedAmount", "gradient boosting"),
}
_ENOUGH_ROWS = 100
_FEWEST_ROWS = 3


class Continuous(MeasuredKind):
    has_classes = False
    learners: ClassVar = LEARNERS
    plain = "linear"
    null = "mean"
    null_prediction = "mean, with their middle 95% as its interval"
    measures = measures.MEASURES
    words = Words(
        prediction="prediction",
        loss="squared error",
        criterion="squared error",
        score="Held-out R²",
        scale="prediction",
        ratio=None,
        is_risk=False,
        curve="prediction",
    )
    curve_scales = CurveScales("r2", "R²", 0, "rmse", "RMSE", "mean", -np.inf)
    refusals: ClassVar = {
        option: f"--{option} has no meaning for a continuous outcome. Leave it out."
        for option in ("positive", "thresholds", "prevalence", "percent", "calibrator")
    } | {"select": "--select needs an outcome of classes. Name the columns with --features."}

    def suits(self, table: Table, column: str, options: Options) -> bool:
        """Only so that `read` can say what to pass. A last column of risks is no such outcome."""
        if options.outcome is None or options.positive is not None:
            return False
        if table.kind(column) not in ("number", "mixed") or looks_like_identifier(table, column):
            return False
        return len(outcome_classes(table, column).labels) > MOST_CLASSES

    def read(self, table: Table, column: str, options: Options) -> Outcome:
        if options.kind is None:
            raise InputError(
                f"{table.origin.name}, column {listing([column])}: the outcome has "
                f"{len(outcome_classes(table, column).labels):,} values, and at most "
                f"{MOST_CLASSES} classes can be modelled. If it is an amount, pass --kind "
                "continuous. Otherwise name the right column with --outcome."
            )
        return reading.read_amounts(table, column)

    def read_alike(self, table: Table, record: OutcomeRecord, options: Options) -> Outcome:
        return reading.read_amounts(table, table.find(record.column, "--test"))

    def read_predictions(
        self, table: Table, record: OutcomeRecord, options: Options, taken: Collection[str]
    ) -> ModelColumns:
        return reading.read_predictions(table, options.predictions, taken)

    def how_rows_ended(self, study: Any) -> tuple[str, str]:
        return "", report.outcome_sentence(study)

    def groups(self, outcome: Outcome) -> Categories:
        return reading.quarters(outcome)

    def check_complete(self, record: OutcomeRecord, target: Target, where: str) -> None:
        if len(target) < _FEWEST_ROWS:
            raise InputError(f"{where}: under {_FEWEST_ROWS} rows are complete.")

    def leaks(self, sample: Sample) -> list[Concern]:
        return likely_leaks(sample.features, sample.target.y)

    def counts(self, record: OutcomeRecord, target: Target) -> tuple[int | None, dict[str, int]]:
        return None, {}

    def is_few(self, target: Target) -> bool:
        return len(target) < _ENOUGH_ROWS

    def performance(
        self, record: OutcomeRecord, held: HeldOut, name: str, estimates: dict[str, Any], plan: Plan
    ) -> Any:
        return measures.performance(held, name, estimates)

    def particulars(self, record: OutcomeRecord, held: HeldOut) -> dict[str, Any]:
        return {"distribution": report.OutcomeSummary.of(held.target.take(held.tested))}

    def cautions(
        self, target: Target, patients: Integers | None, models: Mapping[str, Any]
    ) -> Iterator[str]:
        if self.is_few(evidence := one_for_each_patient(target, patients)):
            noun = "rows" if patients is None else "patients"
            yield (
                f"There are only {len(evidence)} {noun} to be judged on, so the estimates are "
                "imprecise and their intervals approximate."
            )
        squares = np.sort((target.y - target.y.mean()) ** 2)
        if (largest := squares[-5:].sum()) > squares.sum() / 3 and not self.is_few(target):
            yield (
                f"Five rows hold {percent(largest / squares.sum(), 0)} of the outcome's variance. "
                "Check that they are no errors or codes for unknown. R² and the RMSE hang on them, "
                "and have intervals that are too narrow; the mean absolute error is steadier."
            )
        for name, model in models.items():
            if model.coverage.high < 0.94:
                yield (
                    f"The intervals of {listing([name])} held only {percent(model.coverage.value)} "
                    "of these outcomes. As 95% intervals, they are too narrow or misplaced."
                )

    def own_account(
        self, study: EvaluationStudy | ValidatedStudy, shown: Mapping[str, Any]
    ) -> OwnAccount:
        return report.own_account(study, shown)

    def effect_curves(self, labels: Sequence[str], predictions: Floats) -> dict[str, Floats]:
        return {"prediction": predictions[:, 0]}

    def equation_ending(self, study: Any) -> list[str]:
        return report.equation_ending(study)

    def from_sum(
        self, intercepts: Floats, model: Model, particulars: Mapping[str, Any]
    ) -> Formula | str:
        mean = model.formula.mean if isinstance(model.formula, WithInterval) else model.formula
        limits = [step for step in chain(mean).steps[-1:] if isinstance(step, Bounded)]
        return chain(line(intercepts.sum(), 1), *limits)

    def spreadsheet_ending(self, study: Any, cell: str) -> dict[str, str]:
        return report.spreadsheet_ending(study, cell)

    def outcome_columns(
        self, record: OutcomeRecord, target: Target, predictions: Floats
    ) -> dict[str, Any]:
        return {"outcome": target.y, **self.prediction_columns((), predictions, "prediction")}

    def is_sound(self, labels: Sequence[str], prediction: Floats) -> bool:
        if prediction.shape == (1,):  # A paper may give no residual spread, and so no interval.
            return bool(np.isfinite(prediction[0]))
        return prediction.shape == (1, 3) and prediction[0, 1] <= prediction[0, 2]

    def prediction_columns(
        self, labels: Sequence[str], predictions: Floats, name: str
    ) -> dict[str, Floats]:
        stem = "prediction" if name == "risk" else name
        names = stem, f"{stem}_low", f"{stem}_high"
        return dict(zip(names, np.atleast_2d(predictions.T), strict=False))

    def explained_score(self, predictions: Floats) -> Floats:
        return predictions[:, 0]

    def patient_fields(self, labels: Sequence[str], prediction: Any) -> dict[str, Any]:
        known = (float(x) for x in np.atleast_1d(prediction) if not np.isnan(x))
        return dict(zip(("prediction", "low", "high"), known, strict=False))
