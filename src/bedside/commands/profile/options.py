"""The options of `profile`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Form, NextStep, Option, Tour
from bedside.studies.lists import Names


@dataclass(frozen=True, kw_only=True)
class ProfileOptions(shared.KindOptions):
    """Look at a table before modelling it.

    Describes each column and its missing values, looks for impossible values, duplicates and
    leaks, and makes a paper's Table 1. For example:

        bedside profile patients.csv --outcome died --out profile
    """

    outcome: shared.Outcome = None
    by: str | None = Option(
        "The column whose groups Table 1 compares. By default, the outcome.", "Groups", "column"
    ).default(None)
    features: Names | None = Option(
        "The columns to describe, even if they look like identifiers. By default, all.",
        "Describe only",
        "columns",
    ).default(None)
    exclude: shared.Exclude = None
    categorical: shared.Categorical = None
    labels: shared.Labels = None
    seed: int = Option("Changes nothing: nothing here is random.", group=shared.RUNNING).default(0)


COMMAND = Command(
    ProfileOptions,
    tours={"profile": Tour("What is in this table?")},
    form=Form(
        "Describe the table",
        "What is in my table, and is anything amiss?",
        main=("outcome", "by"),
        needs="Any table with a row for each patient or sample.",
        suits="table",
        downloads={"table1.csv": "Table 1"},
        steps=(NextStep("Build a model", "fit"), NextStep("Look for subtypes", "cluster")),
    ),
)
