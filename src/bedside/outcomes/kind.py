"""What a kind of outcome offers to the commands, which never ask which kind it is."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import polars as pl

from bedside.arrays import Flags, Floats, Integers
from bedside.fitted.method import Method
from bedside.learners.findings import Fitted
from bedside.metrics.assessment import Plan
from bedside.modelfile import SavedModel
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Validated, ValidatedStudy
from bedside.report.document import Grid, Section
from bedside.studies.study import OutcomeRecord
from bedside.tables import Table
from bedside.targets import Target
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveFit
from bedside.validation.optimism import Correction
from bedside.validation.refits import Refit
from bedside.validation.sample import Sample
from bedside.validation.scheme import Scheme

Options = Any
"""The options of whichever command is running."""


@dataclass(frozen=True)
class Outcome:
    record: OutcomeRecord
    target: Target
    """Of all the table's rows. It holds anything at all where the outcome is not `known`."""
    known: Flags


@dataclass(frozen=True, kw_only=True)
class Account:
    """A kind's part of a report."""

    title: str
    outcome: str
    """What follows the number of rows in the subtitle, from its comma or full stop."""
    participants: str
    """What follows the number of observations in Methods, in brackets."""
    lead: Sequence[str]
    headline: Grid
    sections: Sequence[Section]
    detail: Sequence[Section] = ()
    """Sections that can wait until after the account of the model."""
    methods: Sequence[str]
    references: Sequence[str] = ()
    checklist: Mapping[str, str] = field(default_factory=dict)
    """Answers to items of TRIPOD+AI, by number."""
    tables: Mapping[str, pl.DataFrame]


class Kind:
    """It holds no state. Predictions are arrays whose first axis is the rows."""

    learners: ClassVar[Mapping[str, Method]]
    plain: ClassVar[str]
    """The learner that every other is set beside."""
    null: ClassVar[str | None]
    """The name of the model that gives everyone the same prediction."""
    refusals: ClassVar[Mapping[str, str]] = {}
    """For each option that has no meaning here, the message that says so."""
    bootstraps: ClassVar[bool] = True
    """Whether optimism can be corrected."""
    criterion: ClassVar[str] = "log loss"
    """What `Target.criterion` is, in words."""
    score: ClassVar[str] = "Held-out AUC"
    """What `held_out_score` is, in words."""

    # Reading

    def suits(self, table: Table, column: str, options: Options) -> bool:
        """Whether to take the column for this kind, when no option says so and it is not binary."""
        return False

    def read(self, table: Table, column: str, options: Options) -> Outcome:
        raise NotImplementedError

    def read_alike(self, table: Table, record: OutcomeRecord, options: Options) -> Outcome:
        """The outcomes of a test file, coded as those of `record` are."""
        raise NotImplementedError

    # Fitting

    def learner_settings(self, options: Options) -> Mapping[str, Any]:
        """What the options tell every learner."""
        return {}

    def validate(
        self, design: Design, held: HeldOut, refits: Sequence[Refit], final: Fitted, plan: Plan
    ) -> Validated:
        raise NotImplementedError

    def held_out_score(self, held: HeldOut, name: str) -> float:
        """The one figure of a permutation test. Higher is better."""
        raise NotImplementedError

    def resample_measures(
        self, target: Target, predictions: Floats, rows: Integers
    ) -> Mapping[str, tuple[float, float]]:
        """Each measure whose optimism is corrected: on a resample's `rows`, and on all the rows."""
        raise NotImplementedError

    def corrected(
        self, out_of_bag: Validated, corrections: Mapping[str, Mapping[str, Correction]]
    ) -> tuple[Validated, list[str]]:
        """The findings less their optimism, and any warnings that it was too little."""
        raise NotImplementedError

    def sample_size(self, sample: Sample, performance: Any, parameters: int) -> Any:
        """Riley's criteria, if there are any: an object with `parameters` and `needed`."""
        return None

    def fit_warnings(
        self, design: Design, found: Validated, held: HeldOut, validation: Scheme
    ) -> Iterator[str]:
        raise NotImplementedError

    def counts(self, record: OutcomeRecord, target: Target) -> tuple[int | None, dict[str, int]]:
        """The number of events, if there is such a thing, and the rows of each class."""
        raise NotImplementedError

    def fit_account(self, study: ValidatedStudy) -> Account:
        raise NotImplementedError

    def outcome_columns(
        self, record: OutcomeRecord, target: Target, predictions: Floats
    ) -> dict[str, Any]:
        """The outcomes and their predictions, as the columns of out_of_fold.csv."""
        raise NotImplementedError

    # Learning curves

    def curve_measures(self, target: Target, predictions: Floats) -> CurveFit:
        raise NotImplementedError

    def null_brier(self, target: Target) -> float:
        """The Brier score of giving everyone the same prediction."""
        raise NotImplementedError

    def curve_limits(self, sample: Sample, counts: Integers) -> Iterator[str]:
        """Warnings. `counts` are the test rows by repeat and stratum."""
        return iter(())

    # Predicting

    def saved_record(self, saved: SavedModel) -> OutcomeRecord:
        return OutcomeRecord(saved.outcome, saved.kind, saved.labels)

    def is_sound(self, labels: Sequence[str], prediction: Floats) -> bool:
        """Whether a stored model's prediction for one row is one that a fit could have made."""
        return prediction.shape == (1,) and 0 <= prediction[0] <= 1

    def prediction_columns(
        self, labels: Sequence[str], predictions: Floats, name: str
    ) -> dict[str, Floats]:
        """The columns that `predict` adds."""
        return {name: predictions}

    def patient_fields(self, labels: Sequence[str], prediction: Any) -> dict[str, Any]:
        """One patient's prediction, as fields of the calculator's answer."""
        return {"risk": prediction if math.isfinite(prediction) else None}
