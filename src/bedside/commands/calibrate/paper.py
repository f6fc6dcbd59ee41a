"""What the manuscript of a recalibration has beyond its page."""

from bedside.commands.calibrate.study import CalibrationStudy
from bedside.commands.calibrate.updating import report as updating
from bedside.commands.evaluate.paper import of_predictions
from bedside.commands.fit.report.lead import folds_phrase
from bedside.outcomes import paper_words as words
from bedside.report import naming
from bedside.report.manuscript.arrangement import Paper
from bedside.report.performance import grids


def paper(study: CalibrationStudy) -> Paper:
    when, folds = (
        words.at_horizon(study.outcome),
        folds_phrase(study.validation),
    )
    performance = (
        f"Before the update, {words.performance(study.before, when)}. After it, judged by {folds}, "
        f"{words.performance(study.after, when)}."
    )
    if getattr(study.before, "is_risk", False):
        performance += f" The Brier score changed by {grids.small(study.brier_change)}."
    if "update" in study.particulars:
        performance = " ".join([*updating.lead(study), performance])
    return of_predictions(
        study,
        title=f"Updating of predictions of {words.outcome(study.outcome)}",
        methods=f"The predictions were {naming.quoted([study.predictions])}.",
        step=f"Update fitted to all, and validated by {folds}",
        performance=performance,
    )
