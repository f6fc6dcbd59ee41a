"""Repairing risks at a horizon."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bedside.arrays import Floats
from bedside.calibrators.horizon import horizon_calibration, log_hazard_line
from bedside.calibrators.names import CALIBRATORS
from bedside.errors import InputError, printable
from bedside.fitted.formula import Formula
from bedside.metrics.assessment import Plan
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.measuring import linearised
from bedside.metrics.survival.performance import HorizonPerformance
from bedside.outcomes.repair import AFTER, BEFORE, Repair, RepairAccount, Repaired, RepairStudy
from bedside.outcomes.time_to_event import measuring
from bedside.outcomes.time_to_event.durations import duration
from bedside.outcomes.time_to_event.report import curves, grids, sections, words
from bedside.outcomes.time_to_event.target import EventTimes, FollowUpRecord
from bedside.report.document import Code, Paragraph, Section
from bedside.studies.study import OutcomeRecord
from bedside.targets import Target
from bedside.validation.averaging import averaged, shifted
from bedside.validation.held_out import HeldOut

_RANKING = ("auc", "harrell_c", "uno_c")


@dataclass(frozen=True)
class LogHazardLine:
    """log(-log(1 - repaired risk)), as a line in the same of the risk, or in the score."""

    intercept: float
    slope: float


class HorizonRepair(Repair):
    def description(self, method: str, record: OutcomeRecord) -> str:
        assert isinstance(record, FollowUpRecord)
        regression = "Fine-Gray" if record.competing else "Cox"
        return {
            "logistic": f"{regression} recalibration of the baseline risk and the slope",
            "intercept": "recalibration of the baseline risk alone",
        }.get(method, f"{CALIBRATORS[method].description}, with censoring weights")

    def learn(self, method: str, scale: str, scores: Floats, target: Target) -> Formula:
        assert isinstance(target, EventTimes)
        sets, horizon = target.life_table, target.horizon
        known = known_outcomes(sets, horizon)
        if not sets.reaches(horizon) or (known.cases | known.lost).all():
            raise InputError(
                "Too few patients are followed to the horizon without the event: a repair must be "
                "fitted to some and judged on others. Choose an earlier --horizon."
            )
        return horizon_calibration(method, scale, scores, sets, horizon)

    def judge(
        self, record: OutcomeRecord, held: HeldOut, final: Formula, plan: Plan, is_risk: bool
    ) -> Repaired:
        target = held.target
        assert isinstance(record, FollowUpRecord) and isinstance(target, EventTimes)
        plan = replace(plan, scores_only=() if is_risk else (BEFORE,))
        repeats = [
            measuring.measure(
                target,
                record.unit,
                {n: each[r] for n, each in held.risks.items()},
                plan,
                held.groups,
            )
            for r in range(len(held.fold))
        ]
        before, follow_up = repeats[0].models[BEFORE], repeats[0].follow_up
        after = _ranked_within_folds(averaged([r.models[AFTER] for r in repeats]), before, held)
        equation = log_hazard_line(final)
        found = measuring.model_warnings(
            {BEFORE: before, AFTER: after}, measuring.with_events(target, held.groups)
        )
        return Repaired(
            before=before,
            after=after,
            brier_change=averaged([each.comparisons[0].brier_difference for each in repeats]),
            particulars={
                "horizon": record.horizon,
                "observed": follow_up.observed,
                "follow_up": follow_up,
                "equation": equation and LogHazardLine(*equation),
            },
            warnings=(
                *measuring.follow_up_warnings(target, record.unit),
                *measuring.score_warnings(target, {BEFORE: held.risks[BEFORE][0]}, held.groups),
                *(text for text in found if not text.startswith(f'"{AFTER}" has an AUC below')),
            ),
        )

    def outcome_columns(self, target: Target) -> dict[str, Any]:
        assert isinstance(target, EventTimes)
        return {"time": target.time, "status": target.status}

    def account(self, study: RepairStudy) -> RepairAccount:
        record, models, follow_up = study.outcome, study._models, study.particulars["follow_up"]
        assert isinstance(record, FollowUpRecord)
        when, independent = duration(record.horizon, record.unit), study.patients in (None, study.n)
        tables = sections.tables(models, ())
        tables.pop("roc", None)
        *figures, over_time = sections.main_figures(models, record, independent, AFTER).blocks
        figures += [curves.grouped_calibration(models, when), over_time]
        is_update = "update" in study.particulars
        way = "The map's censoring weights were estimated within up to ten bands of the score."
        if study.particulars["equation"]:
            way = "" if is_update else "The map is a line on the complementary log-log scale."
        methods = [
            way,
            "Measures were computed within each repeat and averaged; those at thresholds and by "
            "risk group are of the first. The AUC and C after recalibration are the original ones "
            "plus the mean change within folds.",
            *words.measure_methods(record, True),
            *words.interval_methods(0, study.patients is not None, True),
        ]
        return RepairAccount(
            title=f"Recalibration of risks at {when}",
            outcome=words.outcome_phrase(follow_up, record),
            participants=f" ({words.participants(follow_up, record)})",
            opening=(words.follow_up(follow_up, record),),
            verdicts={name: words.calibration_verdict(model) for name, model in models.items()},
            headline=grids.headline(models),
            figures=figures,
            sections=[
                Section("The repair", [] if is_update else list(_equation(study, when))),
                sections.measures(models, (), record),
                sections.thresholds(models),
            ],
            methods=" ".join(methods).strip(),
            references=words.references(record, True, 0),
            tables=tables,
        )


def _ranked_within_folds(
    after: HorizonPerformance, before: HorizonPerformance, held: HeldOut
) -> HorizonPerformance:
    """Each fold has its own map, so to rank across folds would blame the repair for their noise."""
    changes = []
    for repeat, fold in enumerate(held.fold):
        for number in np.unique(fold):
            own = held.target.take(rows := fold == number)
            assert isinstance(own, EventTimes)
            known = known_outcomes(own.life_table, own.horizon)
            new, old = (
                linearised(known, held.risks[n][repeat, rows], False) for n in (AFTER, BEFORE)
            )
            changes.append([new[key].value - old[key].value if new else np.nan for key in _RANKING])
    means = np.ma.masked_invalid(changes).mean(axis=0).filled(0)
    ranking: dict[str, Any] = {
        key: shifted(getattr(before, key), getattr(before, key).value + change, 0, 1)
        for key, change in zip(_RANKING, means, strict=True)
    }
    if before.follow_up.has_competing:
        ranking["wolbers_c"] = ranking["harrell_c"]
    return replace(after, **ranking)


def _equation(study: RepairStudy, when: str) -> Iterator[Code | Paragraph]:
    if found := study.particulars["equation"]:
        name = f"[{printable(study.predictions)}]"
        x = f"log(-log(1 - {name}))" if study.before.is_risk else name
        line = f"{found.intercept:.7g} + {found.slope:.7g} × x"
        yield Code(f"x = {x}\nrisk by {when} = 1 - exp(-exp({line}))")
    yield Paragraph(
        f"The repair gives risks by {when}, and by no other time. To keep a model's whole "
        "curve, update it with --model-file."
        + ("" if found else " For one that can be published as an equation, use --method logistic.")
    )
