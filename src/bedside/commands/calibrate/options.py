"""The options of `calibrate`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Form, Option, Tour
from bedside.errors import InputError


@dataclass(frozen=True, kw_only=True)
class CalibrateOptions(shared.OutcomeOptions):
    """Repair a model's risks, or turn its scores into risks.

    The repair is judged on patients that it was not fitted to. With --out, the folder gets
    model.bedside, which `bedside predict` applies to new risks. For example:

        bedside calibrate risks.csv --outcome died --predictions old_risk --out repair
        bedside calibrate patients.csv --model-file model.bedside --method closed-test --out new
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
        "logistic and intercept work on the log cumulative hazard, as in Cox regression. With "
        "--model-file, also refit and closed-test.",
        "Method",
        hint="",
        choices="bedside.calibrators.names:UPDATES",
        unset="Recommended",
    ).default("smooth")
    model_file: shared.ModelFile = None
    percent: shared.Percent = False
    thresholds: shared.Thresholds = None
    patient: shared.Patient = None
    labels: shared.Labels = None
    prevalence: str | float | None = Option(
        "For a case-control sample, the share of its population that has the event.", "Prevalence"
    ).default(None)
    scheduler: shared.Scheduler = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model_file is None and self.method in ("refit", "closed-test"):
            raise InputError(f"--method {self.method} needs the model itself: pass --model-file.")
        if self.model_file is not None and (self.predictions is not None or self.percent):
            raise InputError(
                "--model-file makes its own risks. Leave out --predictions and --percent."
            )


COMMAND = Command(
    CalibrateOptions,
    tours={
        "calibrate": Tour("Can I repair them?"),
        "update": Tour(
            "Does a published model need updating for my patients?", "example_of_update"
        ),
    },
    saves_model=True,
    form=Form(
        "Repair risks",
        "Can risks that are too high or too low be put right?",
        main=("outcome", "positive", "predictions", "model_file", "method"),
        needs="A row for each patient, with the outcome, and a risk, a score or a model's columns.",
        downloads={"model.bedside": "the model"},
        steps=(shared.MODEL_STEPS[0], shared.MODEL_STEPS[2]),
        insists=("outcome",),
    ),
)
