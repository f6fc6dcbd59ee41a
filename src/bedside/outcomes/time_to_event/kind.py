"""The time to an event, with censoring and perhaps competing events."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from bedside.arrays import Floats
from bedside.fitted.method import Method
from bedside.metrics.assessment import Plan
from bedside.metrics.survival.censoring import known_outcomes
from bedside.modelfile import SavedModel
from bedside.outcomes.findings import Evaluated, EvaluationStudy
from bedside.outcomes.kind import Account, Options, Outcome, Words
from bedside.outcomes.time_to_event import aligning, evaluation, reading
from bedside.outcomes.time_to_event.fitting.kind import REFUSALS, HazardModels
from bedside.outcomes.time_to_event.report.words import follow_up, outcome_sentence, participants
from bedside.outcomes.time_to_event.target import EventTimes, FollowUpRecord
from bedside.report import naming
from bedside.studies.checks import Concern
from bedside.studies.follow_up import restated_outcomes
from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import Members
from bedside.tables import Table
from bedside.targets import Target
from bedside.validation import scheme
from bedside.validation.held_out import HeldOut
from bedside.validation.sample import Sample


class TimeToEvent(HazardModels):
    has_classes = False
    repair = Method("outcomes.time_to_event.repair.HorizonRepair", "new risks at the horizon")
    words = Words(
        loss="Brier score",
        criterion="Brier score",
        scale="log hazard ratio",
        ratio="hazard ratio",
        outcome_in_imputation="the indicator and Nelson-Aalen cumulative hazard of each cause",
        too_few=" Only events by the horizon count, so another --horizon may serve.",
    )
    refusals: ClassVar[Mapping[str, str]] = REFUSALS | {
        "prevalence": "--prevalence does not apply with --time. For a case-cohort or another "
        "weighted sample, pass --weights."
    }

    def read(self, table: Table, column: str, options: Options) -> Outcome:
        return reading.read(table, column, options)

    def read_alike(self, table: Table, record: OutcomeRecord, options: Options) -> Outcome:
        assert isinstance(record, FollowUpRecord)
        return reading.read_alike(table, record, options)

    def outcome_sentence(self, record: OutcomeRecord) -> str:
        assert isinstance(record, FollowUpRecord)
        return outcome_sentence(record)

    def outcome_name(self, record: OutcomeRecord) -> str:
        """The event's own, if it has a label and its column holds other events too."""
        assert isinstance(record, FollowUpRecord)
        event = naming.level(record.column, record.event)
        is_named = record.competing and any(map(str.isalpha, event))
        return f"{event if is_named else naming.column(record.column)}{self.horizon_phrase(record)}"

    def how_rows_ended(self, study: Any) -> tuple[str, str]:
        known = study.particulars
        found = known.get("development_follow_up") or known["follow_up"]
        counts = participants(found, study.outcome)
        beyond = f"; {found.event_free:,} were followed beyond then"
        return counts + beyond, follow_up(found, study.outcome)

    def options_for(self, saved: SavedModel, table: Table, options: Options) -> Options:
        return aligning.follow_up_options(saved, table, options)

    def aligned(self, saved: SavedModel, record: OutcomeRecord) -> tuple[SavedModel, list[str]]:
        assert isinstance(record, FollowUpRecord)
        return aligning.at_same_horizon(saved, record)

    def unlike(self, remembered: Mapping[str, Any], outcome: Outcome) -> Iterator[str]:
        return aligning.doubts(remembered["follow_up"], outcome)

    def counts(self, record: OutcomeRecord, target: Target) -> tuple[int | None, dict[str, int]]:
        """The events are those by the horizon; the rows of each status, over all follow-up."""
        assert isinstance(record, FollowUpRecord) and isinstance(target, EventTimes)
        values = record.censored, [record.event or ""], record.competing
        return int(target.strata.sum()), {
            ", ".join(labels): int((target.status == status).sum())
            for status, labels in enumerate(values)
            if labels
        }

    def leaks(self, sample: Sample) -> list[Concern]:
        target = sample.target
        assert isinstance(target, EventTimes)
        return restated_outcomes(sample.features, target.time, target.status)

    def check_complete(self, record: OutcomeRecord, target: Target, where: str) -> None:
        assert isinstance(record, FollowUpRecord) and isinstance(target, EventTimes)
        among = f"the complete rows of {where.rpartition(', column')[0]}"
        reading.check_horizon(target.life_table, target.horizon, record.unit, among)

    def evaluate(
        self, record: OutcomeRecord, held: HeldOut, subgroups: Sequence[Members], plan: Plan
    ) -> Evaluated:
        assert isinstance(record, FollowUpRecord)
        if held.method == scheme.TEST_FILE:
            return evaluation.evaluated(record, held, subgroups, plan)
        found = super().evaluate(record, held, subgroups, plan)
        return evaluation.within_folds(record, held, subgroups, plan, found)

    def sides(self, target: Target) -> tuple[Floats, Floats]:
        assert isinstance(target, EventTimes)
        known = known_outcomes(target.life_table, target.horizon)
        return known.shares * known.cases, known.shares * ~known.cases

    def evaluation_account(self, study: EvaluationStudy) -> Account:
        return evaluation.account(study)
