"""The options of `evaluate`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Example, Form, NextStep, Option, Tour
from bedside.studies.lists import Names, Numbers


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(shared.OutcomeOptions):
    """Judge predicted risks against outcomes, and compare models.

    With no options, the last column is the outcome and the numeric columns before it are the
    models. For example:

        bedside evaluate risks.csv --thresholds 0.1,0.2 --by sex --out report
    """

    outcome: shared.Outcome = None
    predictions: Names | None = Option(
        "The columns that hold risks or scores, one for each model.",
        "Predicted risks or scores",
        "columns",
        guess="risks",
    ).default(None)
    scores: Names | None = Option(
        "Columns that are markers and not risks, even if they lie between 0 and 1. Only their "
        "ranking is judged.",
        "Markers, not risks",
        "columns",
    ).default(None)
    lower: Names | None = Option(
        "Markers of which a low value means the event, such as haemoglobin.",
        "Markers where low means the event",
        "columns",
    ).default(None)
    at_specificity: Numbers | None = Option(
        "Find the threshold that has this specificity, such as 90%, and its sensitivity.",
        "At a specificity of",
    ).default(None)
    at_sensitivity: Numbers | None = Option(
        "Find the threshold that has this sensitivity, such as 95%, and its specificity.",
        "At a sensitivity of",
    ).default(None)
    model_file: shared.ModelFile = None
    percent: shared.Percent = False
    thresholds: Numbers | None = Option(
        "Risks at or above which a patient is treated, such as 10%,20%; or a marker's cut-off in "
        "its own units, such as troponin=14.",
        "Thresholds",
    ).default(None)
    by: shared.By = None
    site: str | None = Option(
        "The column of centres. Their results are pooled, to show what to expect at a new one.",
        "Site",
        "column",
    ).default(None)
    labels: shared.Labels = None
    patient: shared.Patient = None
    prevalence: str | float | None = Option(
        "Also give predictive values at this prevalence, such as 2%.", "Prevalence"
    ).default(None)
    bootstrap: int | None = Option(
        "Take every interval from this many bootstrap replicates.", "Bootstrap replicates"
    ).default(None)
    scheduler: shared.Scheduler = None


COMMAND = Command(
    EvaluateOptions,
    tours={
        "evaluate": Tour("Can I trust these predicted risks?"),
        "follow-up": Tour(
            "Are five-year risks right, when follow-up is cut short?", "example_of_follow_up"
        ),
    },
    form=Form(
        "Evaluate risks",
        "Can I trust these predicted risks? Which model is better?",
        main=("outcome", "positive", "thresholds", "predictions", "model_file"),
        insists=("outcome",),
        needs="A row for each patient, with the outcome, and predicted risks or a model's columns.",
        suits="risks",
        steps=(NextStep("Repair these risks", "calibrate"),),
        immediate=True,
        decisions="bedside.commands.evaluate.decisions:decisions",
    ),
    examples={
        "risks": Example(
            "Compare three models",
            "Predicted risks of death for 3,000 patients. One model is overconfident.",
            "evaluate.example:example",
            "simulated_risks.csv",
            {
                "outcome": ["died"],
                "predictions": ["full", "age_only", "overfitted"],
                "thresholds": ["10%"],
            },
        ),
        "follow-up": Example(
            "Judge five-year risks",
            "Relapse in 2,000 patients, of whom some died first and some were lost to follow-up.",
            "evaluate.example:example_of_follow_up",
            "simulated_follow_up.csv",
            {
                "outcome": ["status"],
                "positive": ["relapse"],
                "predictions": ["full", "ignores_death"],
                "time": ["fu_days"],
                "horizon": ["5y"],
            },
        ),
    },
)
