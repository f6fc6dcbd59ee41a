"""What a kind of outcome offers to `calibrate`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from bedside.arrays import Floats
from bedside.fitted.formula import Formula
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.report.document import Block, Grid, Section
from bedside.studies.study import OutcomeRecord, Study, Weighting
from bedside.targets import Target
from bedside.unrecorded import Extensible
from bedside.validation.held_out import HeldOut
from bedside.validation.scheme import Scheme

BEFORE, AFTER = "before", "after"


@dataclass(frozen=True, kw_only=True)
class Repaired(Extensible):
    """The class of `before` and `after` is the kind's."""

    before: Any
    after: Any
    brier_change: Estimate
    log_loss_change: Estimate = UNKNOWN
    """After minus before, so that a repair that helps is below zero."""
    warnings: tuple[str, ...] = ()

    @property
    def _models(self) -> dict[str, Any]:
        return {BEFORE: self.before, AFTER: self.after}


@dataclass(frozen=True, kw_only=True)
class RepairStudy(Repaired, Study):
    outcome: OutcomeRecord
    predictions: str
    method: str
    n: int
    events: int | None
    rows_left_out: int
    patients: int | None
    weighting: Weighting | None
    validation: Scheme


@dataclass(frozen=True, kw_only=True)
class RepairAccount:
    """A kind's part of the report. `outcome` and `participants` are as in `Account`."""

    title: str
    outcome: str
    participants: str
    opening: tuple[str, ...] = ()
    verdicts: Mapping[str, str]
    closing: tuple[str, ...] = ()
    """The findings, where there are no `verdicts`."""
    headline: Grid
    figures: list[Block]
    """The calibration curves come first, and the map is set beside them."""
    sections: list[Section]
    methods: str
    references: list[str]
    tables: dict[str, pl.DataFrame]


class Repair:
    """It holds no state. `scale` is "risk", or "margin" for scores that are no probabilities."""

    def description(self, method: str, record: OutcomeRecord) -> str:
        raise NotImplementedError

    def learn(self, method: str, scale: str, scores: Floats, target: Target) -> Formula:
        raise NotImplementedError

    def judge(
        self, record: OutcomeRecord, held: HeldOut, final: Formula, plan: Plan, is_risk: bool
    ) -> Repaired:
        """`held` has the risks `BEFORE` and `AFTER`. `final` was learnt from all the rows."""
        raise NotImplementedError

    def about(self, target: Target) -> dict[str, Any]:
        """What the saved repair says of the outcome, beyond `Kind.remembered`."""
        return {}

    def outcome_columns(self, target: Target) -> dict[str, Any]:
        """Of out_of_fold.csv."""
        raise NotImplementedError

    def account(self, study: RepairStudy) -> RepairAccount:
        raise NotImplementedError
