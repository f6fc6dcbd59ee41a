"""The options of `predict`."""

import os
from dataclasses import dataclass

from bedside.commands.declaration import (
    FILE,
    Command,
    Declared,
    Form,
    NextStep,
    Option,
    Options,
    Tour,
)
from bedside.studies.lists import Numbers


@dataclass(frozen=True, kw_only=True)
class PredictOptions(Options):
    """Apply a saved model to new patients.

    The output has the input's rows, in order and as typed, and each patient's risk. For example:

        bedside predict model/model.bedside new_patients.csv -o risks.csv --explain
    """

    output: str | os.PathLike[str] | None = Option(
        "The CSV file to write.", holds="output", recorded=False
    ).default(None)
    name: str = Option("The name of the new column.", "Name of the new column", hint="").default(
        "risk"
    )
    horizon: Numbers | None = Option(
        "For a model fitted with --time, more times by which to give the risk, such as 1y,3y,10y.",
        "Other horizons",
        hint="For a model of a time to an event, such as 1y,3y,10y.",
    ).default(None)
    explain: bool = Option(
        "Add each patient's main contributions, and the risk's interval if the model has one.",
        "Add each risk's interval and main reasons",
    ).default(False)
    transpose: bool = Option(
        "The file has a row for each variable and a column for each sample.",
        "Each row is a variable, and each column a sample",
    ).default(False)


_MODEL = Option(
    "A model.bedside that `fit`, `define` or `calibrate` saved.",
    "Model",
    "model",
    hint="One that you built or defined here, or a model.bedside.",
)
COMMAND = Command(
    PredictOptions,
    tours={"predict": Tour("What are these new patients' risks, and why?")},
    arguments=(Declared("model", _MODEL), FILE),
    writes="risks",
    form=Form(
        "Apply a model",
        "What are these new patients' risks?",
        main=("model", "explain"),
        needs="A row for each patient, with the columns that the model takes.",
        downloads={"risks.csv": "the predictions"},
        steps=(
            NextStep(
                "Evaluate it on these outcomes", "evaluate", takes={"outcome": "outcome_column"}
            ),
        ),
    ),
)
