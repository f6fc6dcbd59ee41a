"""A kind of outcome whose validation, comparisons and tables follow from its measures."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.errors import listing
from bedside.learners.findings import Fitted
from bedside.metrics.assessment import Plan
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Evaluated, EvaluationStudy, Validated, ValidatedStudy
from bedside.outcomes.kind import Account, Kind
from bedside.outcomes.measured import held_out, report
from bedside.outcomes.measured.measures import Measures
from bedside.studies.cautions import one_for_each_patient
from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import Members, Subgroup
from bedside.targets import Target
from bedside.unrecorded import Extensible
from bedside.validation import scheme
from bedside.validation.averaging import shifted
from bedside.validation.held_out import HeldOut
from bedside.validation.heterogeneity import spread
from bedside.validation.learning import CurveFit, measured
from bedside.validation.optimism import Correction
from bedside.validation.refits import Refit
from bedside.validation.scheme import Scheme

_FLATTERY = 0.05


class MeasuredKind(Kind):
    measures: ClassVar[Measures]
    null_prediction: ClassVar[str]
    """What the null model gives everyone, after "the training rows'"."""
    patient_replicates = 0

    def performance(
        self, record: OutcomeRecord, held: HeldOut, name: str, estimates: dict[str, Any], plan: Plan
    ) -> Any:
        """One model's frozen result: `n`, a field for each estimate, and what its figures need."""
        raise NotImplementedError

    def particulars(self, record: OutcomeRecord, held: HeldOut) -> dict[str, Any]:
        """What is found of the tested rows, whatever the model."""
        return {}

    def is_few(self, target: Target) -> bool:
        """Whether estimates from these rows are too imprecise to pass without a word."""
        raise NotImplementedError

    def cautions(
        self, target: Target, patients: Integers | None, models: Mapping[str, Any]
    ) -> Iterator[str]:
        return iter(())

    def own_account(
        self, study: EvaluationStudy | ValidatedStudy, shown: Mapping[str, Any]
    ) -> report.OwnAccount:
        """`shown` are the models worth a figure, the main one first."""
        raise NotImplementedError

    def evaluate(
        self, record: OutcomeRecord, held: HeldOut, subgroups: Sequence[Members], plan: Plan
    ) -> Evaluated:
        models, comparisons = self._judged(record, held, plan, None)
        parts = tuple(self._parts(record, subgroups, held, None, "Subgroups"))
        return Evaluated(
            particulars=self.particulars(record, held),
            models=models,
            comparisons=comparisons,
            subgroups=parts,
            warnings=(*self.cautions(held.target, held.groups, models), *_small_parts(parts)),
        )

    def evaluate_sites(
        self, record: OutcomeRecord, held: HeldOut, sites: Sequence[Members], plan: Plan
    ) -> tuple[Subgroup, ...]:
        return tuple(self._parts(record, sites, held, None, "Sites", every=True))

    def validate(
        self, design: Design, held: HeldOut, refits: Sequence[Refit], final: Fitted, plan: Plan
    ) -> Validated:
        record, main = design.outcome, design.candidates.main
        models, comparisons = self._judged(record, held, replace(plan, bootstrap=0), self.null)
        sites = tuple(self._parts(record, design.sites, held, self.null, "Sites"))
        between = {
            key: spread([getattr(site.models[main], key) for site in sites], measure.ranks)
            for key, measure in self.measures.named.items()
            if sites and measure.guide is not None
        }
        return Validated(
            particulars=self.particulars(record, held),
            performance=models[main],
            models=models,
            comparisons=comparisons,
            sites=sites,
            between_sites=between,
            subgroups=tuple(self._parts(record, design.subgroups, held, self.null, "Subgroups")),
        )

    def held_out_score(self, held: HeldOut, name: str) -> float:
        main = self.measures.main
        return held_out.linearised(self.measures, held, name, [main])[main].value

    @property
    def compared_titles(self) -> Mapping[str, str]:
        return {key: each.title for key, each in self.measures.named.items() if each.compared}

    def validated_phrase(self, performance: Any) -> str | None:
        main = self.measures.main
        found, measure = getattr(performance, main), self.measures.named[main]
        if main == "auc" or math.isnan(found.value):
            return None
        return f"{measure.title} was {report.shown(measure, found)}"

    def resample_measures(
        self, target: Target, predictions: Floats, rows: Integers
    ) -> Mapping[str, tuple[float, float]]:
        wanted = self.measures.where(lambda measure: measure.optimistic)
        drawn = self.measures.take(target.take(rows), predictions[rows], wanted)
        whole = self.measures.take(target, predictions, wanted)
        return {key: (drawn[key].value, whole[key].value) for key in wanted}

    def corrected(
        self, out_of_bag: Validated, corrections: Mapping[str, Mapping[str, Correction]]
    ) -> tuple[Validated, list[str]]:
        named, main, models = self.measures.named, self.measures.main, dict(out_of_bag.models)
        for name, own in corrections.items():
            moved = {
                key: shifted(
                    getattr(models[name], key),
                    each.corrected,
                    named[key].lowest,
                    named[key].highest,
                )
                for key, each in own.items()
            }
            models[name] = replace(models[name], **moved)
        changes = {
            (pair.first, pair.second): {
                key: shifted(
                    getattr(pair, f"{key}_difference"),
                    getattr(models[pair.first], key).value
                    - getattr(models[pair.second], key).value,
                    -math.inf,
                    math.inf,
                )
                for key in self.measures.where(lambda measure: measure.compared)
            }
            for pair in out_of_bag.comparisons
        }
        warnings = [
            f'The bootstrap seems to flatter "{name}", as it does any model that can remember its '
            f"rows: the corrected {named[main].title} is {better:.3f}, but on rows left out of the "
            f"resamples it is {plain:.3f}. Trust the default cross-validation instead."
            for name, model in out_of_bag.models.items()
            if (better := getattr(models[name], main).value)
            > (plain := getattr(model, main).value) + _FLATTERY
        ]
        comparisons = held_out.differences(changes, main)
        return replace(out_of_bag, models=models, comparisons=comparisons), warnings

    def fit_warnings(
        self, design: Design, found: Validated, held: HeldOut, validation: Scheme
    ) -> Iterator[str]:
        main = design.candidates.main
        tested = held.target.take(held.tested)
        yield from self.cautions(tested, held.tested_groups, {main: found.performance})
        if validation.method == scheme.LEAVE_ONE_OUT:
            yield (
                "With leave-one-out, each prediction leans away from its own patient's outcome. "
                "That lowers the calibration slope, and leaves no measure of ranking. Use the "
                "default cross-validation for both."
            )
        yield from _small_parts((*found.sites, *found.subgroups))

    def evaluation_account(self, study: EvaluationStudy) -> Account:
        own = self.own_account(study, report.best(self.measures, study.models))
        return report.of_evaluation(self.measures.known_of(study.models), study, own)

    def fit_account(self, study: ValidatedStudy) -> Account:
        models = {name: model for name, model in study.models.items() if name != self.null}
        own = self.own_account(study, dict(list(models.items())[: report.MOST_DRAWN]))
        return report.of_fit(self.measures, study, own, self.words.prediction, self.null_prediction)

    def curve_measures(self, target: Target, predictions: Floats) -> CurveFit:
        score, loss = self.curve_scales.score_key, self.curve_scales.loss_key
        wanted = [key for key in (score, loss, "slope") if key in self.measures.named]
        found = self.measures.take(target, predictions, wanted)
        slope = found["slope"].value if "slope" in wanted else math.nan
        return CurveFit(measured(found[score]), measured(found[loss]), slope)

    def null_brier(self, target: Target) -> float:
        loss = self.curve_scales.loss_key
        return self.measures.take(target, target.null_predictions(len(target)), [loss])[loss].value

    def _judged(
        self, record: OutcomeRecord, held: HeldOut, plan: Plan, null: str | None
    ) -> tuple[dict[str, Any], tuple[Any, ...]]:
        estimates, comparisons = held_out.judged(self.measures, held, plan, null)
        models = {n: self.performance(record, held, n, own, plan) for n, own in estimates.items()}
        return models, comparisons

    def _parts(
        self,
        record: OutcomeRecord,
        members: Sequence[Members],
        held: HeldOut,
        null: str | None,
        title: str,
        every: bool = False,
    ) -> Iterator[Subgroup]:
        wanted = self.measures.where(
            lambda measure: every or measure.in_headline or measure.guide is not None
        )
        for column, level, rows in progress.steps(members, title, len(members)):
            part = held.within(rows)
            if not part.tested.any():
                continue
            target, _, units = part.first_repeat(next(iter(held.risks)))
            models = {}
            for name in (name for name in held.risks if name != null):
                found = held_out.linearised(self.measures, part, name, wanted)
                estimates = {key: measure.estimate(units) for key, measure in found.items()}
                models[name] = Extensible(particulars=estimates)
            events = self.counts(record, target)[0]
            few = self.is_few(one_for_each_patient(target, units))
            yield Subgroup(column, level, len(target), events, few, models)


def _small_parts(parts: Sequence[Subgroup]) -> Iterator[str]:
    if few := [part.title for part in parts if part.few_events]:
        yield (
            f"Few data in {listing(few)}: estimates there are imprecise or absent, and differences "
            "between subgroups may be chance."
        )
