"""`bedside.profile`."""

from typing import Unpack

from bedside.commands.profile.options import ProfileOptions
from bedside.commands.profile.report import document as report
from bedside.commands.profile.study import ProfileStudy, study_profile
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names
from bedside.tables import Source, read_table
from bedside.tables.dictionary import with_labels
from bedside.tables.options import ReadOptions


class Profile(Result, ProfileStudy):
    """What a table holds. Its attributes are the keys of results.json."""

    command = "profile"
    _document = report.document
    _tables = report.tables


def _profile(data: Source, options: ProfileOptions) -> Profile:
    table = with_labels(read_table(data, **options.reading), options.labels)
    return Profile._of(
        study_profile(table, options),
        options,
    )


@twin(ProfileOptions, _profile)
def profile(
    data: Source,
    *,
    outcome: str | None = None,
    positive: str | float | None = None,
    time: Names | None = None,
    horizon: str | float | None = None,
    censored: str | float | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    order: Names | None = None,
    by: str | None = None,
    features: Names | None = None,
    exclude: Names | None = None,
    categorical: Names | None = None,
    labels: "Source | None" = None,
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Profile:
    """Describe each column, look for faults in the data, and make a paper's Table 1.

    The options are those of `bedside profile`. Nothing here is random or spread over cores, so
    `seed` and `jobs` change nothing.

    >>> import polars as pl
    >>> profile(pl.DataFrame({"age": [61, None, 70]})).columns["age"].mean
    65.5
    """
