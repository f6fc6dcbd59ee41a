"""An evaluation's decision curves, laid out for a slider."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from bedside.commands.evaluate.study import EvaluationStudy
from bedside.metrics.estimate import Estimate
from bedside.metrics.performance import Performance
from bedside.metrics.thresholds import DecisionCurve
from bedside.studies.study import OutcomeRecord


@dataclass(frozen=True)
class Counts:
    tp: int
    fp: int
    fn: int
    tn: int

    @property
    def sensitivity(self) -> float:
        return self.tp / (self.tp + self.fn)

    @property
    def specificity(self) -> float:
        return self.tn / (self.tn + self.fp)

    @property
    def risk_if_acted_on(self) -> float | None:
        return self.tp / (self.tp + self.fp) if self.tp + self.fp else None

    @property
    def risk_if_left(self) -> float | None:
        return self.fn / (self.fn + self.tn) if self.fn + self.tn else None


@dataclass(frozen=True)
class Decision:
    threshold: float
    counts: Counts
    in_thousand: Counts
    net_benefit: Estimate
    treat_all: float


@dataclass(frozen=True)
class Decisions:
    outcome: OutcomeRecord
    n: int
    events: int
    rows_repeat: bool
    thresholds: list[float]
    curves: dict[str, DecisionCurve]
    start: int
    """The step at which the slider opens: the user's first threshold, or else the event rate."""

    def at(self, model: str, step: int) -> Decision:
        curve, others = self.curves[model], self.n - self.events
        at = int(np.searchsorted(curve.threshold, self.thresholds[step]))
        tp, fp = min(self.events, round(curve.tp[at])), min(others, round(curve.fp[at]))
        # The events are rounded once, so that the four groups always make 1,000.
        ill = round(1000 * self.events / self.n)
        found, alarmed = round(ill * tp / self.events), round((1000 - ill) * fp / others)
        return Decision(
            self.thresholds[step],
            Counts(tp, fp, self.events - tp, others - fp),
            Counts(found, alarmed, ill - found, 1000 - ill - alarmed),
            Estimate(*(float(line[at]) for line in (curve.net_benefit, curve.low, curve.high))),
            float(curve.treat_all[at]),
        )


def decisions(study: EvaluationStudy) -> Decisions | None:
    """None where every column is a score, whose thresholds are not risks."""
    models = {name: model for name, model in study.models.items() if isinstance(model, Performance)}
    curves = {name: model.decision for name, model in models.items() if model.decision is not None}
    if not curves:
        return None
    first = models[next(iter(curves))]
    shared = reduce(np.intersect1d, (curve.threshold for curve in curves.values()))
    reached = max(curve.threshold[curve.tp + curve.fp > 0][-1] for curve in curves.values())
    thresholds = shared[1 : np.searchsorted(shared, reached, side="right") + 1]
    wanted = first.thresholds[0].threshold if first.thresholds else first.event_rate
    start = int(np.abs(thresholds - wanted).argmin())
    events = min(first.n - 1, max(1, round(first.n * first.event_rate)))
    rows_repeat = study.patients is not None and study.patients < study.n
    return Decisions(
        study.outcome, first.n, events, rows_repeat, thresholds.tolist(), curves, start
    )
