"""The options of `cluster`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Form, NextStep, Option, Tour
from bedside.studies.lists import Names


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(shared.RunOptions):
    """Find subtypes of patients.

    Chooses the number of clusters, measures their stability, and says so if they are no better
    than those of data with no structure. For example:

        bedside cluster patients.csv --exclude died --out subtypes
    """

    features: shared.Features = None
    exclude: Names | None = Option(
        "Columns not to cluster on, such as outcomes. The report still describes them.",
        "Leave out",
        "columns",
        guess="outcome",
    ).default(None)
    categorical: shared.Categorical = None
    clusters: int | None = Option(
        "How many clusters to form, from 2 to 20. By default it is chosen from 2 to 8.",
        "Number of clusters",
    ).default(None)
    method: str = Option(
        "k-means, ward or mixture.",
        "Method",
        hint="",
        choices={"ward": "Ward's method", "mixture": "Gaussian mixture"},
        open=True,
        unset="k-means",
    ).default("k-means")
    name: str = Option(
        "The name of the new column in clusters.csv.", "Name of the new column", hint=""
    ).default("cluster")


_QUESTION = "Are there subtypes of patients?"
COMMAND = Command(
    ClusterOptions,
    tours={"cluster": Tour(_QUESTION)},
    form=Form(
        "Find subtypes",
        _QUESTION,
        main=("exclude", "clusters"),
        needs="A row for each patient, with the measurements to group them by.",
        downloads={"clusters.csv": "each patient's subtype"},
        steps=(NextStep("Describe the table with its subtypes", "profile", "clusters.csv"),),
    ),
)
