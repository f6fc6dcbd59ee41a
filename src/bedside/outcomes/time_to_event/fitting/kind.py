"""The half of the kind that builds models and applies them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from bedside.arrays import Floats, Integers
from bedside.errors import listing
from bedside.fitted.features import Features
from bedside.fitted.formula import Formula
from bedside.fitted.hazards import hazards_in
from bedside.fitted.method import Method
from bedside.fitted.model import Model
from bedside.learners.findings import Fitted
from bedside.learners.survival.names import HAZARD_LEARNERS
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import UNKNOWN
from bedside.metrics.influence import Linearised
from bedside.metrics.survival import accuracy, decisions, groups
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.curves import observed_risk
from bedside.modelfile import SavedModel
from bedside.outcomes.findings import EvaluationStudy, PatientCurve, Validated, ValidatedStudy
from bedside.outcomes.kind import Account
from bedside.outcomes.measured.kind import MeasuredKind
from bedside.outcomes.measured.report import OwnAccount
from bedside.outcomes.time_to_event import measuring, other_times, saved_follow_up
from bedside.outcomes.time_to_event.durations import duration
from bedside.outcomes.time_to_event.fitting import account, equation_report, measures, regression
from bedside.outcomes.time_to_event.target import EventTimes, FollowUpRecord
from bedside.report.document import Block
from bedside.studies.cautions import ENOUGH_EVENTS
from bedside.studies.study import OutcomeRecord
from bedside.targets import Target
from bedside.validation import scheme
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveFit, Measured
from bedside.validation.optimism import Correction
from bedside.validation.sample import Sample
from bedside.validation.sample_size import RileySize, hazard_r2, hazard_sample_size

_FEW_TEST_EVENTS = 20

REFUSALS = {
    "select": "--select chooses columns for classes, and knows nothing of censoring. With --time, "
    "--model lasso chooses them.",
    "calibrator": "--calibrator does not apply with --time: every model there estimates its own "
    "baseline risk. To repair risks in new patients, use bedside calibrate.",
}


class HazardModels(MeasuredKind):
    learners: ClassVar[Mapping[str, Method]] = HAZARD_LEARNERS
    plain = "cox"
    null = "observed_risk"
    null_prediction = account.NULL_PREDICTION
    measures = measures.MEASURES
    has_strata = True
    has_net_benefit = True

    def performance(
        self, record: OutcomeRecord, held: HeldOut, name: str, estimates: dict[str, Any], plan: Plan
    ) -> Any:
        assert isinstance(record, FollowUpRecord)
        if name == self.null:
            # Its risks differ only by which rows each fold left out, which makes no curve.
            estimates = estimates | dict.fromkeys(("ici", "e50", "e90", "emax"), UNKNOWN)
            estimates |= {"smooth": None, "curves": (), "deciles": ()}
        return measures.performance(held, name, estimates, record.unit, plan)

    def particulars(self, record: OutcomeRecord, held: HeldOut) -> dict[str, Any]:
        target, _, patients = held.first_repeat(next(iter(held.risks)))
        assert isinstance(target, EventTimes)
        found = groups.follow_up(target.life_table, target.horizon, patients)
        return {"horizon": target.horizon, "observed": found.observed, "follow_up": found}

    def net_benefit(self, target: Target, predictions: Floats, threshold: float) -> Linearised:
        assert isinstance(target, EventTimes)
        return decisions.net_benefit(target.life_table, predictions, target.horizon, threshold)

    def is_few(self, target: Target) -> bool:
        assert isinstance(target, EventTimes)
        known = known_outcomes(target.life_table, target.horizon)
        return bool(min(known.cases.sum(), (~known.cases & ~known.lost).sum()) < ENOUGH_EVENTS)

    def corrected(
        self, out_of_bag: Validated, corrections: Mapping[str, Mapping[str, Correction]]
    ) -> tuple[Validated, list[str]]:
        found, warnings = super().corrected(out_of_bag, corrections)
        models = {name: measures.with_wolbers(model) for name, model in found.models.items()}
        return replace(found, models=models), warnings

    def examine(self, sample: Sample, finals: Mapping[str, Fitted], chosen: str) -> dict[str, Any]:
        target = sample.target
        assert isinstance(target, EventTimes)
        return regression.examined(sample, finals, chosen) | {
            "strata_follow_up": other_times.strata_follow_up(finals[chosen].model),
            "development_follow_up": groups.follow_up(
                target.life_table, target.horizon, sample.groups
            ),
        }

    def equation_ending(self, study: Any) -> list[str]:
        if study.hazard_equation is None:
            return ["The baseline hazard is in model.bedside."]
        return equation_report.ending(study.hazard_equation, study.outcome)

    def spreadsheet_ending(self, study: Any, cell: str) -> dict[str, str]:
        return equation_report.spreadsheet_ending(study.hazard_equation, study.outcome, cell)

    def from_sum(
        self, intercepts: Floats, model: Model, particulars: Mapping[str, Any]
    ) -> Formula | str:
        return regression.from_sum(particulars["hazard_equation"])

    def equation_ratio(self, study: Any) -> str | None:
        hazard = study.hazard_equation.hazard if study.hazard_equation else "overall"
        return f"{hazard} hazard ratio".removeprefix("overall ")

    def equation_scale(self, study: Any) -> str:
        found = study.hazard_equation
        return equation_report.scale(found) if found else self.saved_scale(study.saved)

    def saved_scale(self, saved: SavedModel) -> str:
        is_one_sum = any(len(each.scores) == 1 for each in hazards_in(saved.model.formula))
        competing = saved.about["follow_up"]["competing"]
        return equation_report.SUBDISTRIBUTION if is_one_sum and competing else self.words.scale

    def equation_blocks(self, study: Any) -> list[Block]:
        return list(equation_report.blocks(study))

    def sample_size(self, sample: Sample, performance: Any, parameters: int) -> RileySize | None:
        target = sample.target
        assert isinstance(target, EventTimes)
        share = float((target.status == 1).mean())
        influence = observed_risk(target.life_table, target.horizon).influence
        variance = len(target) * float(influence @ influence)
        r2 = hazard_r2(performance.harrell_c.value, share)
        return hazard_sample_size(parameters, share, r2, variance)

    def fit_warnings(
        self, design: Any, found: Validated, held: HeldOut, validation: Any
    ) -> Iterator[str]:
        tested = held.target.take(held.tested)
        assert isinstance(tested, EventTimes)
        yield from measuring.follow_up_warnings(tested, design.outcome.unit)
        for text in super().fit_warnings(design, found, held, validation):
            # Leave-one-out has its own warning on why there is none.
            if not (validation.method == scheme.LEAVE_ONE_OUT and "has no AUC" in text):
                yield text
        ends = {
            f"{column}: {level}": held.target.y[rows, 0].max()
            for column, level, rows in (*design.sites, *design.subgroups)
        }
        if short := [title for title, end in ends.items() if end < tested.horizon]:
            yield (
                f"Follow-up ends before the horizon in {listing(short)}, where estimates are "
                "absent or unsure."
            )
        strata, unit = found.particulars["strata_follow_up"], design.outcome.unit
        yield from other_times.short_strata(strata, tested.horizon, unit)
        yield from equation_report.drift_warning(found.particulars["proportional_hazards"])

    def cautions(
        self, target: Target, patients: Integers | None, models: Mapping[str, Any]
    ) -> Iterator[str]:
        for text in measuring.model_warnings(models, measuring.with_events(target, patients)):
            if "AUC below 0.5" in text:
                text = (
                    f"{text.partition('. Higher')[0]}. A model that has learnt only noise often "
                    "does, on held-out rows. It does not mean that reversing the risks would help."
                )
            yield text

    def own_account(
        self, study: EvaluationStudy | ValidatedStudy, shown: Mapping[str, Any]
    ) -> OwnAccount:
        return account.own_account(study, shown)

    def fit_account(self, study: ValidatedStudy) -> Account:
        return account.as_in_evaluate(super().fit_account(study), study)

    def outcome_columns(
        self, record: OutcomeRecord, target: Target, predictions: Floats
    ) -> dict[str, Any]:
        assert isinstance(target, EventTimes)
        return {"time": target.time, "status": target.status, "risk": predictions}

    def remembered(self, record: OutcomeRecord, target: Target) -> dict[str, Any]:
        assert isinstance(record, FollowUpRecord) and isinstance(target, EventTimes)
        return saved_follow_up.remembered(record, target)

    def saved_record(self, saved: SavedModel) -> OutcomeRecord:
        return saved_follow_up.record(saved)

    def horizon_phrase(self, record: OutcomeRecord) -> str:
        assert isinstance(record, FollowUpRecord)
        return f" by {duration(record.horizon, record.unit)}"

    def at_horizon(self, saved: SavedModel, typed: str) -> SavedModel:
        return other_times.at_horizon(saved, typed)

    def other_horizons(self, saved: SavedModel) -> str:
        return other_times.other_horizons(saved)

    def horizon_warnings(self, saved: SavedModel) -> Iterator[str]:
        return other_times.horizon_warnings(saved)

    def patient_curve(self, saved: SavedModel, patient: Features) -> PatientCurve | None:
        return other_times.patient_curve(saved, patient)

    def curve_measures(self, target: Target, predictions: Floats) -> CurveFit:
        found = measures.take(target, predictions, ("auc", "brier", "slope"))
        auc, brier = (
            Measured(each.value, None if math.isnan(each.value) else each.influence)
            for each in (found["auc"], found["brier"])
        )
        return CurveFit(auc, brier, found["slope"].value)

    def null_brier(self, target: Target) -> float:
        assert isinstance(target, EventTimes)
        return accuracy.null_brier(known_outcomes(target.life_table, target.horizon)).value

    def curve_limits(self, sample: Sample, counts: Integers) -> Iterator[str]:
        if (events := round(counts[:, 1].mean())) < _FEW_TEST_EVENTS:
            yield (
                f"A repeat is tested on only about {events} of the events by the horizon, so its "
                "calibration slope is erratic."
            )
