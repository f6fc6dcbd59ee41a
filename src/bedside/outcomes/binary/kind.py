"""An event that happens or does not."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, counted, listing
from bedside.fitted.method import Method
from bedside.learners.findings import Fitted
from bedside.learners.names import UNLABELLED_LEARNERS
from bedside.metrics import influence, thresholds
from bedside.metrics.assessment import Plan
from bedside.metrics.grouped_calibration import decile_cuts, hosmer_lemeshow, risk_groups
from bedside.metrics.influence import Linearised
from bedside.metrics.logistic_calibration import logistic_calibration
from bedside.metrics.tally import tally
from bedside.modelfile import SavedModel
from bedside.outcomes.binary import evaluation, evaluation_report, held_out, optimism, report
from bedside.outcomes.classes import ClassKind
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Evaluated, EvaluationStudy, Validated, ValidatedStudy
from bedside.outcomes.kind import Account, Options, Outcome
from bedside.studies import lists
from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import Members
from bedside.tables import Table, binary_outcome
from bedside.tables.categories import category_key
from bedside.targets import Events, Target
from bedside.validation.fold_auc import fold_auc
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveFit, mean_auc, mean_of
from bedside.validation.refits import Refit
from bedside.validation.sample import Sample
from bedside.validation.sample_size import RileySize, anticipated_r2, sample_size
from bedside.validation.scheme import Scheme

UNCONFIRMED = {"0", "-1", "no", "n", "false", "f"}
_FEW_TEST_EVENTS = 20


class Binary(ClassKind):
    plain = "logistic"
    has_net_benefit = True
    repair = Method("outcomes.binary.repair.BinaryRepair", "a new curve from score to risk")

    resample_measures = staticmethod(optimism.measures)
    corrected = staticmethod(optimism.corrected)

    def read(self, table: Table, column: str, options: Options) -> Outcome:
        return self._read(table, column, options.positive)

    def _read(self, table: Table, column: str, positive: object) -> Outcome:
        found = binary_outcome(table, column, positive)
        record = OutcomeRecord(column, "binary", found.labels, found.event)
        return Outcome(record, Events.where(found.values == 1), ~np.isnan(found.values))

    def read_alike(self, table: Table, record: OutcomeRecord, options: Options) -> Outcome:
        column = table.find(record.column, "--test")
        found = self._read(table, column, record.event)
        others = {category_key(each.labels[0]) for each in (record, found.record)}
        if len(others) > 1 and not others <= UNCONFIRMED:
            raise InputError(
                f"--test: {table.origin.name}, column {listing([column])} holds "
                f"{listing(found.record.labels)}, but the outcomes are {listing(record.labels)}. "
                "Spell them alike, or declare a code for unknown outcomes with --missing."
            )
        return found

    def prevalence_weights(self, target: Target, prevalence: float) -> Floats | None:
        own = np.ones(len(target)) if target.weights is None else target.weights
        return own * (np.array([1 - prevalence, prevalence]) / np.bincount(target.y, own))[target.y]

    def check_complete(self, record: OutcomeRecord, target: Target, where: str) -> None:
        if target.y.all() or not target.y.any():
            raise InputError(
                f"{where}: all {counted(len(target), 'complete row')} are "
                f"{'events' if target.y.any() else 'non-events'}. Both outcomes are needed."
            )

    def evaluate(
        self, record: OutcomeRecord, held: HeldOut, subgroups: Sequence[Members], plan: Plan
    ) -> Evaluated:
        return evaluation.evaluated(held, subgroups, plan)

    def evaluation_account(self, study: EvaluationStudy) -> Account:
        return evaluation_report.account(study)

    def learner_settings(self, options: Options) -> Mapping[str, Any]:
        names = (name.lower().replace("_", "-") for name in lists.listed(options.model))
        for name in UNLABELLED_LEARNERS.keys() - self.learners.keys() & set(names):
            raise InputError(
                f'--model "{name}" is for positives without negatives: add --unlabelled.'
            )
        return {}

    def validate(
        self, design: Design, held: HeldOut, refits: Sequence[Refit], final: Fitted, plan: Plan
    ) -> Validated:
        return held_out.of_two_classes(design, held, plan)

    def held_out_score(self, held: HeldOut, name: str) -> float:
        return fold_auc(held, name).value

    def net_benefit(self, target: Target, predictions: Floats, threshold: float) -> Linearised:
        called, events = predictions >= threshold, target.y == 1
        each = thresholds.net_benefit(
            1.0 * (called & events), 1.0 * (called & ~events), 1, threshold
        )
        return influence.mean(each, target.weights)

    def sample_size(self, sample: Sample, performance: Any, parameters: int) -> RileySize | None:
        rate = float(sample.target.y.mean())
        # The validated R² holds for the outcome's rate among the tested rows only.
        alike = abs(performance.events / performance.n - rate) < 0.1 * min(rate, 1 - rate)
        alike = alike and sample.target.weights is None
        r2 = anticipated_r2(performance.log_loss.value if alike else np.inf, rate)
        return sample_size(parameters, rate, r2)

    def fit_warnings(
        self, design: Design, found: Validated, held: HeldOut, validation: Scheme
    ) -> Iterator[str]:
        main = design.candidates.main
        yield from held_out.performance_warnings(main, found.performance, held)
        yield from held_out.validation_warnings(design, found, validation.method)

    def fit_account(self, study: ValidatedStudy) -> Account:
        return report.fit_account(study)

    def outcome_columns(
        self, record: OutcomeRecord, target: Target, predictions: Floats
    ) -> dict[str, Any]:
        return {"outcome": target.y, "risk": predictions}

    def saved_record(self, saved: SavedModel) -> OutcomeRecord:
        return OutcomeRecord(saved.outcome, saved.kind, saved.labels, saved.labels[-1])

    def is_sound(self, labels: Sequence[str], prediction: Floats) -> bool:
        return len(labels) == 2 and super().is_sound(labels, prediction)

    def curve_measures(self, target: Target, predictions: Floats) -> CurveFit:
        events, weights = target.y == 1, target.weights
        counts = tally(events, predictions, weights)
        # The test has no version for weights.
        groups = risk_groups(counts, decile_cuts(counts)) if weights is None else None
        return CurveFit(
            mean_auc(events[None], predictions[None], weights),
            mean_of(np.square(predictions - events), weights),
            logistic_calibration(counts).slope.value,
            np.nan if groups is None else hosmer_lemeshow(groups).p,
        )

    def null_brier(self, target: Target) -> float:
        share = np.average(target.y, weights=target.weights)
        return float(share * (1 - share))

    def curve_limits(self, sample: Sample, counts: Integers) -> Iterator[str]:
        if (events := counts.mean(axis=0).min()) < _FEW_TEST_EVENTS:
            yield (
                f"A repeat is tested on only about {counted(round(events), 'row')} with the rarer "
                "outcome. Its calibration slope is then erratic, and the Hosmer-Lemeshow test "
                "passes nearly any model."
            )
        if sample.groups is not None and sample.target.weights is None:
            yield "The Hosmer-Lemeshow test treats rows as independent, which a patient's are not."
