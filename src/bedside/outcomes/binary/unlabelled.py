"""Confirmed positives among rows that may be either."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, listing
from bedside.learners.findings import Fitted, Labelling
from bedside.learners.names import UNLABELLED_LEARNERS
from bedside.metrics.assessment import Plan
from bedside.metrics.discrimination import auc
from bedside.metrics.estimate import Estimate
from bedside.outcomes.binary import unlabelled_report
from bedside.outcomes.binary.kind import UNCONFIRMED, Binary
from bedside.outcomes.design import Design
from bedside.outcomes.findings import UnlabelledSummary, Validated, ValidatedStudy, Yield
from bedside.outcomes.kind import Account, Options, Outcome, Words
from bedside.studies import lists
from bedside.studies.study import OutcomeRecord
from bedside.tables import Table, outcome_classes
from bedside.tables.categories import category_key
from bedside.tables.roles import outcome_keys
from bedside.targets import Events, Target
from bedside.validation import retrieval, scheme
from bedside.validation.held_out import HeldOut
from bedside.validation.learning import CurveFit, mean_auc
from bedside.validation.refits import Refit
from bedside.validation.sample import Sample
from bedside.validation.scheme import Scheme

UNLABELLED = "unlabelled"
_CONFIRMED = {"1", "+1", "yes", "y", "true", "t"}
_REVIEWED = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)
_REVIEW_OF_A_HOLDOUT = (
    "review.csv ranks only the held-out rows. Leave out --holdout to have every row ranked."
)
_ASSUMPTION = (
    "These figures assume that the confirmed positives are a random sample of all the positives. "
    "If the obvious cases were confirmed first, recall is flattered, and the prevalence and the "
    "yield are too low. There is no AUC or calibration, which would need known negatives."
)
_ESTIMATED_PREVALENCE = (
    "The prevalence was estimated from the shape of the scores, and can be far off, beyond its "
    "interval. The risks and the expected yield rest on it; the order of the rows hardly does. "
    "If it is known, pass --prevalence."
)


class Confirmed(Events):
    def criterion(self, predictions: Floats) -> float:
        """Log loss would take the unlabelled for negatives; their ranking does not."""
        return -auc(self.y == 1, predictions)


class PositivesOnly(Binary):
    learners = UNLABELLED_LEARNERS
    null = None
    refusals: ClassVar = {
        **dict.fromkeys(
            ("thresholds", "by"),
            "--thresholds and --by need known negatives, which --unlabelled lacks.",
        ),
        "added": "--added needs known negatives, which --unlabelled lacks.",
        "weights": "--weights cannot be used with --unlabelled.",
        "calibrator": "--calibrator would take the unlabelled rows for negatives. Leave it out: "
        "--unlabelled makes its own probabilities.",
    }
    bootstraps = False
    words = Words(
        criterion="its ranking of the confirmed positives", score="Ranking of the confirmed"
    )

    def _read(self, table: Table, column: str, positive: object) -> Outcome:
        """Whatever is not confirmed is unlabelled, be it 0, -1 or empty."""
        classes = outcome_classes(table, column)
        keys = outcome_keys(classes, positive)
        wanted = _CONFIRMED if positive is None else {category_key(str(positive))}
        if wanted <= _CONFIRMED:
            wanted = _CONFIRMED
        others = set(keys) - wanted - UNCONFIRMED
        if positive is None and len(keys) == 1 and others:
            wanted, others = set(keys), set()
        confirmed = np.array([*(key in wanted for key in keys), False])
        if not confirmed.any() or len(others) > (positive is not None):
            raise InputError(
                f"{table.origin.name}, column {listing([column])} holds "
                f"{listing(classes.labels) or 'nothing'}. With --unlabelled it needs one value "
                "for the confirmed positives, named with --positive, and one other value or none "
                "for the rest."
            )
        y = confirmed[classes.codes].astype(np.int64)
        if y.all():
            raise InputError(
                f"--unlabelled: every row of {table.origin.name} is a confirmed positive."
            )
        event = classes.labels[int(confirmed.argmax())]
        record = OutcomeRecord(column, "binary", (UNLABELLED, event), event)
        return Outcome(record, Confirmed(y), np.ones(y.size, bool))

    def learner_settings(self, options: Options) -> Mapping[str, Any]:
        stated = options.prevalence
        return {"prevalence": None if stated is None else lists.proportion(stated, "--prevalence")}

    def prevalence_weights(self, target: Target, prevalence: float) -> None:
        """Here the prevalence is that of the sample itself."""

    def validate(
        self, design: Design, held: HeldOut, refits: Sequence[Refit], final: Fitted, plan: Plan
    ) -> Validated:
        assert final.labelling is not None
        return _recovered(design, held, refits, final.labelling)

    def sample_size(self, sample: Sample, performance: Any, parameters: int) -> None:
        return None

    def fit_warnings(
        self, design: Design, found: Validated, held: HeldOut, validation: Scheme
    ) -> Iterator[str]:
        if validation.method == scheme.HOLDOUT:
            yield _REVIEW_OF_A_HOLDOUT
        yield _ASSUMPTION
        if found.unlabelled and not found.unlabelled.prevalence_stated:
            yield _ESTIMATED_PREVALENCE

    def fit_account(self, study: ValidatedStudy) -> Account:
        return unlabelled_report.fit_account(study)

    def outcome_columns(
        self, record: OutcomeRecord, target: Target, predictions: Floats
    ) -> dict[str, Any]:
        return {"outcome": pl.Series(target.y).replace(0, None), "risk": predictions}

    def curve_measures(self, target: Target, predictions: Floats) -> CurveFit:
        return CurveFit(mean_auc(target.y[None] == 1, predictions[None], target.weights))

    def null_brier(self, target: Target) -> float:
        return math.nan

    def curve_limits(self, sample: Sample, counts: Integers) -> Iterator[str]:
        yield (
            "With --unlabelled, the AUC sets the confirmed rows against the unlabelled ones. The "
            "hidden positives make it, and its gains, smaller than against true negatives. The "
            "Brier score and calibration would need known negatives, and are left out."
        )


def _recovered(
    design: Design, held: HeldOut, refits: Sequence[Refit], final: Labelling
) -> Validated:
    main = design.candidates.main
    models = {
        name: retrieval.recovery(held, name, [refit.labelling[name].threshold for refit in refits])
        for name in held.risks
    }
    own = np.array([refit.labelling[main] for refit in refits]).reshape(len(held.fold), -1)
    risks = held.risks[main].copy()
    for (repeat, fold), labelling in np.ndenumerate(own):
        tested = held.fold[repeat] == fold
        risks[repeat, tested] = labelling.risk_if_unlabelled(risks[repeat, tested])
    review = _review_list(design, held, risks.mean(axis=0))
    stated = next(iter(design.candidates.requested.values())).settings["prevalence"]
    estimates = np.array([[labelling.prevalence for labelling in repeat] for repeat in own])
    unlabelled = UnlabelledSummary(
        recall=models[main].recall,
        pseudo_f=models[main].pseudo_f,
        prevalence=(
            retrieval.jackknifed_share(final.prevalence, estimates)
            if stated is None
            else Estimate(stated, stated, stated)
        ),
        prevalence_stated=stated is not None,
        threshold=final.threshold,
        unreviewed=review.height,
        yields=_yields(review),
    )
    return Validated(performance=None, models=models, unlabelled=unlabelled, review=review)


def _review_list(design: Design, held: HeldOut, risks: Floats) -> pl.DataFrame:
    """The unlabelled rows, likeliest first, with what reviewing down to each should find."""
    rows = np.flatnonzero(held.tested & (held.y == 0))
    rows = rows[np.argsort(-risks[rows], kind="stable")]
    rank, found = np.arange(1, rows.size + 1), np.cumsum(risks[rows])
    gains = {"risk": risks[rows], "expected_found": found, "expected_yield": found / rank}
    return pl.DataFrame({"rank": rank}).hstack(design.rows[rows]).hstack(pl.DataFrame(gains))


def _yields(review: pl.DataFrame) -> tuple[Yield, ...]:
    counts = [*(count for count in _REVIEWED if count < review.height), review.height]
    columns = review.select("rank", "expected_found", "expected_yield")
    return tuple(Yield(*columns.row(count - 1)) for count in counts)
