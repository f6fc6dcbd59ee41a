"""The options of `cluster`."""

from dataclasses import dataclass
from typing import Annotated

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Option, Tour
from bedside.studies.lists import Names


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(shared.RunOptions):
    """Find subtypes of patients.

    Chooses the number of clusters, measures their stability, and says so if they are no better
    than those of data with no structure. For example:

        bedside cluster patients.csv --exclude died --out subtypes
    """

    features: shared.Features = None
    exclude: Annotated[
        Names | None,
        Option(
            "Columns not to cluster on, such as outcomes. The report still describes them.",
            holds="columns",
        ),
    ] = None
    categorical: shared.Categorical = None
    clusters: Annotated[
        int | None,
        Option("How many clusters to form, from 2 to 20. By default it is chosen from 2 to 8."),
    ] = None
    method: Annotated[str, Option("k-means, ward or mixture.")] = "k-means"
    name: Annotated[str, Option("The name of the new column in clusters.csv.")] = "cluster"


COMMAND = Command(ClusterOptions, tours={"cluster": Tour("Are there subtypes of patients?")})
