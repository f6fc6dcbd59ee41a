"""What a kind of outcome offers to the commands, which never ask which kind it is."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import polars as pl

from bedside.arrays import Flags, Floats, Integers
from bedside.errors import InputError, in_words, listing
from bedside.fitted.features import Features
from bedside.fitted.formula import LOGISTIC, Formula, chain, line
from bedside.fitted.method import Method
from bedside.fitted.model import Model
from bedside.learners.findings import Fitted
from bedside.metrics.assessment import Plan
from bedside.metrics.influence import Linearised
from bedside.modelfile import SavedModel
from bedside.outcomes.design import Design
from bedside.outcomes.findings import (
    Evaluated,
    EvaluationStudy,
    PatientCurve,
    Validated,
    ValidatedStudy,
)
from bedside.report import naming
from bedside.report.document import Block, Grid, Section
from bedside.report.format import percent
from bedside.studies import checks, risks
from bedside.studies.checks import Concern
from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import Members, Subgroup
from bedside.tables import Categories, Table
from bedside.targets import Target
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveFit, CurveScales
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
    other_columns: tuple[str, ...] = ()
    """Those that are part of the outcome too, and so can have no other role."""
    warnings: tuple[str, ...] = ()

    @property
    def usable(self) -> Flags:
        weights = self.target.weights
        return self.known if weights is None else self.known & (weights > 0)


@dataclass(frozen=True)
class ModelColumns:
    """Those in a table, by model and for all its rows. What is missing is NaN."""

    values: dict[str, Floats]
    aside: dict[str, str]
    """The columns that were not taken for models, and why."""
    scores_only: Collection[str] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Words:
    """What the shared parts of reports call things."""

    prediction: str = "risk"
    loss: str = "log loss"
    """`Target.losses`."""
    criterion: str = "log loss"
    """`Target.criterion`."""
    score: str = "Held-out AUC"
    """`Kind.held_out_score`."""
    scale: str = "log-odds"
    """What the terms of a regression add up to."""
    ratio: str | None = "odds ratio"
    """The exponential of a coefficient, if that means anything."""
    outcome_in_imputation: str = "the outcome"
    """`Target.imputation_terms`."""
    too_few: str = ""
    """Advice, from its space, for when the rarest outcome has too few rows."""
    is_risk: bool = True
    """Whether predictions are shown as percentages, or else in the outcome's own unit."""
    curve: str = "risk"
    """`Kind.effect_curves`."""
    has_order: bool = False
    """Whether the labels are shown in their own order, and not the likeliest first."""


@dataclass(frozen=True, kw_only=True)
class Account:
    """A kind's part of a report."""

    title: str
    outcome: str
    """What follows the number of rows in the subtitle, from its comma or full stop."""
    participants: str
    """What follows the number of observations in Methods, from its space or comma."""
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
    has_strata: ClassVar[bool] = False
    """Whether its learners can give each of some groups a baseline of its own."""
    repair: ClassVar[Method | None] = None
    """The `Repair` by which `calibrate` mends its predictions."""
    patient_replicates: ClassVar[int] = 2000
    """The resamples behind intervals by patient in `evaluate`; 0 where there is a formula."""
    has_net_benefit: ClassVar[bool] = False
    """Whether a prediction is the risk of one event, on which to act above a threshold."""
    has_classes: ClassVar[bool] = True
    """Whether each row's outcome is just one of the labels, by which Table 1 can group them."""
    why_no_equation: ClassVar[str] = (
        "points need a short equation, such as that of --model {} or of a --formula"
    )
    words: ClassVar[Words] = Words()
    curve_scales: ClassVar[CurveScales] = CurveScales()

    # Reading

    def suits(self, table: Table, column: str, options: Options) -> bool:
        """Whether to take the column for this kind, when no option says so and it is not binary."""
        return False

    def read(self, table: Table, column: str, options: Options) -> Outcome:
        raise NotImplementedError

    def read_alike(self, table: Table, record: OutcomeRecord, options: Options) -> Outcome:
        """The outcomes of a test file, coded as those of `record` are."""
        raise NotImplementedError

    def prevalence_weights(self, target: Target, prevalence: float) -> Floats | None:
        """Weights that give a case-control sample its population's share of events."""
        raise InputError("--prevalence needs an outcome with two classes.")

    def groups(self, outcome: Outcome) -> Categories:
        """The rows by their outcome, for Table 1."""
        return Categories(np.where(outcome.known, outcome.target.y, -1), outcome.record.labels)

    def outcome_sentence(self, record: OutcomeRecord) -> str:
        """For a manuscript's methods."""
        name = naming.column(record.column)
        levels = [naming.level(record.column, label) for label in record.labels]
        if record.event is not None:
            return f"The outcome was {name}, and the event was {listing(levels[-1:])}."
        order = ", from lowest to highest" * self.words.has_order
        classes = f", with the levels {listing(levels, 20)}{order}" * bool(levels)
        return f"The outcome was {name}{classes}."

    def outcome_name(self, record: OutcomeRecord) -> str:
        """For a manuscript's title."""
        return naming.column(record.column)

    def how_rows_ended(self, study: Any) -> tuple[str, str]:
        """For a manuscript: a clause that counts the rows by outcome, and any further sentences."""
        record, events = study.outcome, study.events
        if record.event is None:
            counts = (
                f"{n:,} had {listing([naming.level(record.column, label)])}"
                for label, n in study.class_counts.items()
            )
            return in_words(counts), ""
        share, others = f"{events:,} ({percent(events / study.n)})", study.n - events
        if getattr(study, "unlabelled", None):
            return f"{share} were confirmed positives and {others:,} were unlabelled", ""
        return f"{share} had the event and {others:,} did not", ""

    # Evaluating

    def read_predictions(
        self, table: Table, record: OutcomeRecord, options: Options, taken: Collection[str]
    ) -> ModelColumns:
        """By default, a column of risks or scores for each model."""
        read, aside = risks.read_models(
            table, options.predictions, options.scores, options.lower, options.percent, taken
        )
        return ModelColumns(
            {name: scores.values for name, scores in read.items()},
            aside,
            [name for name in read if not read[name].is_risk],
            [scores.warning for scores in read.values() if scores.warning],
        )

    def check_complete(self, record: OutcomeRecord, target: Target, where: str) -> None:
        """Refuse the complete rows if nothing can be judged on them. `where` names the column."""

    def evaluate(
        self, record: OutcomeRecord, held: HeldOut, subgroups: Sequence[Members], plan: Plan
    ) -> Evaluated:
        """All the rows are tested: in one fold, unless they came from out_of_fold.csv."""
        raise NotImplementedError

    def evaluate_sites(
        self, record: OutcomeRecord, held: HeldOut, sites: Sequence[Members], plan: Plan
    ) -> tuple[Subgroup, ...]:
        """Every model's main measures within each site."""
        return self.evaluate(record, held, sites, plan).subgroups

    def sides(self, target: Target) -> tuple[Floats, Floats]:
        """Where there is net benefit: each row's weight as an event, and as a non-event."""
        weights = np.ones(len(target)) if target.weights is None else target.weights
        return weights * (target.y == 1), weights * (target.y != 1)

    def evaluation_account(self, study: EvaluationStudy) -> Account:
        raise NotImplementedError

    # Fitting

    def leaks(self, sample: Sample) -> list[Concern]:
        return checks.likely_leaks(sample.features, sample.strata)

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

    @property
    def compared_titles(self) -> Mapping[str, str]:
        """The measures by which two models are compared, as a sentence names them."""
        return {"auc": "AUC", "brier": "Brier score", "log_loss": "log loss"}

    def net_benefit(self, target: Target, predictions: Floats, threshold: float) -> Linearised:
        raise NotImplementedError

    def log_likelihood(self, fitted: Fitted, sample: Sample) -> float:
        """The greatest that an unpenalised regression reaches on its own rows, or NaN."""
        return fitted.coefficients.log_likelihood if fitted.coefficients else math.nan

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

    def examine(self, sample: Sample, finals: Mapping[str, Fitted], chosen: str) -> dict[str, Any]:
        """Particulars of the final fits, such as a check of a regression's assumption."""
        return {}

    def equation_ending(self, study: Any) -> list[str]:
        """The lines that lead from the sum of a fit's terms to a prediction."""
        return ["risk = 1 / (1 + exp(-log-odds))"]

    def spreadsheet_ending(self, study: Any, cell: str) -> dict[str, str]:
        """The same as formulas, by their headings. The sum is in `cell`."""
        return {"risk": f"=1/(1+EXP(-{cell}))"}

    def from_sum(
        self, intercepts: Floats, model: Model, particulars: Mapping[str, Any]
    ) -> Formula | str:
        """The same as a step from a column of sums without the intercept; or why there is none."""
        return chain(line(intercepts.sum(), 1), LOGISTIC)

    def equation_ratio(self, study: Any) -> str | None:
        """What the report calls the exponential of this fit's coefficients."""
        return self.words.ratio

    def equation_scale(self, study: Any) -> str:
        """What the terms of this fit add up to."""
        return self.words.scale

    def saved_scale(self, saved: SavedModel) -> str:
        """The same, of a model file."""
        return self.words.scale

    def equation_blocks(self, study: Any) -> list[Block]:
        """What the report shows after the equation."""
        return []

    def effect_curves(self, labels: Sequence[str], predictions: Floats) -> dict[str, Floats]:
        """What the figure of effects draws, by name, of mean predictions in columns."""
        return dict(zip(labels, predictions.T, strict=False))

    def validated_phrase(self, performance: Any) -> str | None:
        """For the model file, where there is no AUC: what follows "Its validated"."""
        return None

    def sample_size(self, sample: Sample, performance: Any, parameters: int) -> Any:
        """Riley's criteria, if there are any: with `parameters`, `needed` and a `sentence`."""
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
        """A curve's loss, for giving everyone the same prediction."""
        raise NotImplementedError

    def curve_limits(self, sample: Sample, counts: Integers) -> Iterator[str]:
        """Warnings. `counts` are the test rows by repeat and stratum."""
        return iter(())

    # Predicting

    def remembered(self, record: OutcomeRecord, target: Target) -> dict[str, Any]:
        """What a model file's `about` must hold of the outcome, beside its column and labels."""
        return {}

    def saved_record(self, saved: SavedModel) -> OutcomeRecord:
        return OutcomeRecord(saved.outcome, saved.kind, saved.labels)

    def options_for(self, saved: SavedModel, table: Table, options: Options) -> Options:
        """The options under which a table's outcome is read as the saved model's was."""
        return options

    def aligned(self, saved: SavedModel, record: OutcomeRecord) -> tuple[SavedModel, list[str]]:
        """The model that predicts the outcome of `record`, and what was assumed of it."""
        return saved, []

    def unlike(self, remembered: Mapping[str, Any], outcome: Outcome) -> Iterator[str]:
        """Warnings that another file's outcome is not that of which this was `remembered`."""
        return iter(())

    def horizon_phrase(self, record: OutcomeRecord) -> str:
        """The time by which the risks are, as in " by 5 years"."""
        return ""

    def at_horizon(self, saved: SavedModel, typed: str) -> SavedModel:
        """The same model, giving its risks by another time."""
        raise InputError("--horizon needs a model of a time to an event, fitted with --time.")

    def other_horizons(self, saved: SavedModel) -> str:
        """A sentence on what `at_horizon` takes. Empty if the model knows no other time."""
        return ""

    def horizon_warnings(self, saved: SavedModel) -> Iterator[str]:
        return iter(())

    def patient_curve(self, saved: SavedModel, patient: Features) -> PatientCurve | None:
        return None

    def is_sound(self, labels: Sequence[str], prediction: Floats) -> bool:
        """Whether a stored model's prediction for one row is one that a fit could have made."""
        return prediction.shape == (1,) and 0 <= prediction[0] <= 1

    def prediction_columns(
        self, labels: Sequence[str], predictions: Floats, name: str
    ) -> dict[str, Floats]:
        """The columns that `predict` adds."""
        return {name: predictions}

    def explained_score(self, predictions: Floats) -> Floats | None:
        """Each row's number that its columns' contributions add to. None for log-odds of risk."""
        return None

    def patient_fields(self, labels: Sequence[str], prediction: Any) -> dict[str, Any]:
        """One patient's prediction, as fields of the calculator's answer."""
        return {"risk": prediction if math.isfinite(prediction) else None}
