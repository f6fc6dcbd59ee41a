"""Judging the update of a model whose predictions are not the risk of one event."""

from dataclasses import dataclass
from typing import Any

from bedside.fitted.formula import Formula
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import UNKNOWN
from bedside.outcomes.findings import EvaluationStudy
from bedside.outcomes.kind import Kind
from bedside.outcomes.repair import AFTER, BEFORE, Repair, RepairAccount, Repaired, RepairStudy
from bedside.studies.study import OutcomeRecord
from bedside.targets import Target
from bedside.validation.held_out import HeldOut


def repair_of(kind: Kind) -> Repair:
    return kind.repair.make() if kind.repair else _TwoModels(kind)


@dataclass(frozen=True)
class _TwoModels(Repair):
    """Before and after are compared as `evaluate` compares any two models."""

    kind: Kind

    def judge(
        self, record: OutcomeRecord, held: HeldOut, final: Formula, plan: Plan, is_risk: bool
    ) -> Repaired:
        found = self.kind.evaluate(record, held, (), plan)
        counts = self.kind.counts(record, held.target)[1]
        return Repaired(
            before=found.models[BEFORE],
            after=found.models[AFTER],
            brier_change=UNKNOWN,
            warnings=found.warnings,
            particulars={
                **found.particulars,
                "comparisons": found.comparisons,
                "class_counts": counts,
            },
        )

    def outcome_columns(self, target: Target) -> dict[str, Any]:
        labels = getattr(target, "labels", None)
        return {"outcome": [labels[code] for code in target.y] if labels else target.y}

    def account(self, study: RepairStudy) -> RepairAccount:
        shared = (
            "inputs",
            "outcome",
            "n",
            "events",
            "rows_left_out",
            "patients",
            "weighting",
            "validation",
        )
        evaluation = EvaluationStudy(
            **{name: getattr(study, name) for name in shared},
            particulars=study.particulars,
            models=study._models,
            comparisons=study.particulars["comparisons"],
            class_counts=study.particulars["class_counts"],
            subgroups=(),
            columns_left_aside={},
            bootstrap=0,
            prevalence=None,
        )
        found = self.kind.evaluation_account(evaluation)
        return RepairAccount(
            title="Recalibration",
            outcome=found.outcome,
            participants=found.participants,
            verdicts={},
            closing=tuple(found.lead),
            headline=found.headline,
            figures=[],
            sections=[*found.sections, *found.detail],
            methods=" ".join(found.methods),
            references=list(found.references),
            tables=dict(found.tables),
        )
