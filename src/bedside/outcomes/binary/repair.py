"""Repairing the risks of an event that happens or does not."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bedside.arrays import Floats
from bedside.calibrators.names import CALIBRATORS, calibration
from bedside.errors import counted, listing
from bedside.fitted.formula import Formula
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.performance import Performance
from bedside.outcomes.repair import AFTER, BEFORE, Repair, RepairAccount, Repaired, RepairStudy
from bedside.report import weighting
from bedside.report.performance import figures, frames, grids, methods, sections
from bedside.report.performance.sentences import calibration_verdict
from bedside.studies.cautions import cautions
from bedside.studies.study import OutcomeRecord
from bedside.targets import Target
from bedside.validation.averaging import averaged, shifted
from bedside.validation.fold_auc import fold_auc
from bedside.validation.held_out import HeldOut
from bedside.validation.held_out_measures import plan_for, with_area


class BinaryRepair(Repair):
    def description(self, method: str, record: OutcomeRecord) -> str:
        return CALIBRATORS[method].description

    def learn(self, method: str, scale: str, scores: Floats, target: Target) -> Formula:
        return calibration(method, scale, scores[:, None], target.y, target.weights)

    def judge(
        self, record: OutcomeRecord, held: HeldOut, final: Formula, plan: Plan, is_risk: bool
    ) -> Repaired:
        """The scores were not fitted here, so `before` is just what `evaluate` finds.

        The AUC after is the AUC before, moved by the change within folds.
        """
        plan = plan_for(held.groups, plan.thresholds, plan.seed, plan.jobs)
        plan = replace(plan, scores_only=() if is_risk else (BEFORE,))
        repeats = [
            assess(
                held.y == 1,
                {n: risks[r] for n, risks in held.risks.items()},
                plan,
                held.groups,
                held.weights,
            )
            for r in range(len(held.fold))
        ]
        before = repeats[0].models[BEFORE]
        before = before if is_risk else replace(before, thresholds=())
        moved = fold_auc(held, AFTER).value - fold_auc(held, BEFORE).value
        after = averaged([found.models[AFTER] for found in repeats])
        after = with_area(after, shifted(before.auc, before.auc.value + moved, 0, 1))
        after = replace(after, auc_standard_error=before.auc_standard_error)
        change = averaged([found.comparisons[0] for found in repeats])
        return Repaired(
            before=before,
            after=after,
            brier_change=change.brier_difference,
            log_loss_change=change.log_loss_difference,
            warnings=tuple(_warnings(before, after, held)),
        )

    def about(self, target: Target) -> dict[str, Any]:
        return {"class_counts": np.bincount(target.y).tolist()}

    def outcome_columns(self, target: Target) -> dict[str, Any]:
        return {"outcome": target.y}

    def account(self, study: RepairStudy) -> RepairAccount:
        models, record, measures = study._models, study.outcome, methods.MEASURES
        assert study.events is not None
        if study.weighting:
            intervals = methods.weighted_intervals(study.patients is not None)
            measures = f"{methods.WEIGHTED_MEASURES} {intervals}"
        tables = frames.frames(models, ())
        del tables["roc"]
        return RepairAccount(
            title="Recalibration",
            outcome=f", {counted(study.events, 'event')} "
            f"({weighting.share(study.events, study.n, study.weighting)}). The "
            f"event is {listing([record.event])} in column {listing([record.column])}",
            participants=f" ({study.events:,} events)",
            verdicts={name: calibration_verdict(model) for name, model in models.items()},
            headline=grids.headline(models),
            figures=[
                draw(models) for draw in (figures.calibration, figures.decision, figures.by_outcome)
            ],
            sections=[
                sections.measures(models, ()),
                sections.thresholds({name: each for name, each in models.items() if each.is_risk}),
            ],
            methods="Measures were computed within each repeat and averaged. The AUC after "
            "recalibration is the original AUC (DeLong et al. 1988) plus the mean change within "
            f"folds. {measures}",
            references=[*methods.MEASURE_REFERENCES, methods.DELONG],
            tables=tables,
        )


def _warnings(before: Performance, after: Performance, held: HeldOut) -> Iterator[str]:
    found = cautions({BEFORE: before, AFTER: after}, held.y, held.groups)
    yield from (text for text in found if not text.startswith(f'"{AFTER}" has an AUC below'))
    if math.isinf(after.log_loss.value):
        yield "This method can give risks of exactly 0 or 1. The default, smooth, never does."
