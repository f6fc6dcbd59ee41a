"""The options of `calibrate`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Form, Option, Tour


@dataclass(frozen=True, kw_only=True)
class CalibrateOptions(shared.OutcomeOptions):
    """Repair a model's risks, or turn its scores into risks.

    The repair is judged on patients that it was not fitted to. With --out, the folder gets
    model.bedside, which `bedside predict` applies to new risks. For example:

        bedside calibrate risks.csv --outcome died --predictions old_risk --out repair
    """

    outcome: shared.Outcome = None
    predictions: str | None = Option(
        "The column that holds the risks or scores.",
        "Risks or scores to repair",
        "column",
        guess="risks",
    ).default(None)
    method: str = Option(
        "smooth, platt, isotonic, logistic (intercept and slope), intercept or sir. With --time, "
        "logistic and intercept work on the log cumulative hazard, as in Cox regression.",
        "Method",
        hint="",
        choices="bedside.calibrators.names:CALIBRATORS",
        unset="Recommended",
    ).default("smooth")
    percent: shared.Percent = False
    thresholds: shared.Thresholds = None
    patient: shared.Patient = None
    labels: shared.Labels = None
    prevalence: str | float | None = Option(
        "For a case-control sample, the share of its population that has the event.", "Prevalence"
    ).default(None)


COMMAND = Command(
    CalibrateOptions,
    tours={"calibrate": Tour("Can I repair them?")},
    saves_model=True,
    form=Form(
        "Repair risks",
        "Can risks that are too high or too low be put right?",
        main=("outcome", "positive", "predictions"),
        insists=("outcome", "predictions"),
    ),
)
