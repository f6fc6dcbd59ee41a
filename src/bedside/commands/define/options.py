"""The options of `define`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from bedside.commands.declaration import Command, Declared, Form, Option, Options, Tour
from bedside.commands.shared_options import MODEL_STEPS
from bedside.studies.lists import Names, Numbers

if TYPE_CHECKING:
    from bedside.tables import Source


@dataclass(frozen=True, kw_only=True)
class DefineOptions(Options):
    """Turn a paper's coefficients, or its points, into a model file.

    The table has the columns term and coefficient. A term is (intercept), a column, column=level,
    or an expression such as log(crp) or age:sex=male. For example:

        bedside define published.csv --example "age=70,sex=male,crp=12" --out published
    """

    kind: str | None = Option(
        "The kind of outcome: binary, time-to-event, continuous, ordinal or multiclass. By default "
        "binary, or time-to-event with --horizon.",
        "Kind of outcome",
        hint="",
        choices="bedside.outcomes.names:KINDS",
        unset="Binary, or time to event",
    ).default(None)
    outcome: str | None = Option(
        "What the model predicts: the outcome's column in your files.", "Name of the outcome"
    ).default(None)
    positive: str | float | None = Option(
        "The value of that column which marks the event.", "Value that marks the event"
    ).default(None)
    example: Names | None = Option(
        "A patient to work through, such as age=70,sex=male. Best is the paper's own.",
        "A patient to work through",
        "formula",
    ).default(None)
    scale: str | None = Option(
        "What the numbers are, where their heading leaves it in doubt: coefficients, ratios (of "
        "odds or hazards) or points.",
        "The numbers are",
        hint="",
        choices={
            "coefficients": "Coefficients",
            "ratios": "Odds or hazard ratios",
            "points": "Points",
        },
        unset="As their heading says",
    ).default(None)
    baseline_survival: Numbers | None = Option(
        "For a time to an event: survival at the horizon, for a patient whose terms sum to 0.",
        "Baseline survival",
    ).default(None)
    horizon: Numbers | None = Option(
        "The time of that survival, such as 1826 or 5y. Both may be lists; the model then gives "
        "the risk by the last time unless it is asked for another.",
        "Horizon",
        hint="The time of that survival, such as 5y.",
    ).default(None)
    risks: Annotated[
        "Source | None",
        Option(
            "For points: the paper's table of risks, with the columns points and risk.",
            "Risk for each total of points",
            "table",
        ),
    ] = None
    per_point: float | None = Option(
        "For points without a table of risks: the log-odds or log hazard that one point adds.",
        "Coefficient of one point",
    ).default(None)
    order: Names | None = Option(
        "An ordinal outcome's levels, lowest first; or a multiclass outcome's classes.",
        "Levels of the outcome",
    ).default(None)
    sd: float | None = Option(
        "For a continuous outcome: the residual standard deviation, which gives intervals.",
        "Residual standard deviation",
        range=(1e-12, 1e12),
    ).default(None)


COMMAND = Command(
    DefineOptions,
    tours={"define": Tour("How do I use a model from a paper?")},
    arguments=(Declared("file", Option("A table with the columns term and coefficient.")),),
    saves_model=True,
    form=Form(
        "Define a model",
        "How do I use a model from a paper?",
        main=("kind", "outcome", "baseline_survival", "horizon", "example"),
        needs="A table with the columns term and coefficient, and a row for (intercept).",
        suits="terms",
        downloads={"model.bedside": "the model"},
        steps=MODEL_STEPS,
    ),
)
