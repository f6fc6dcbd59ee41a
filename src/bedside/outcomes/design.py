"""The rows, features, outcome and procedures that are modelled."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import Members
from bedside.tables import Origin
from bedside.validation.candidates import Candidates
from bedside.validation.sample import Sample

if TYPE_CHECKING:
    from bedside.outcomes.kind import Kind


@dataclass(frozen=True, eq=False)
class Design:
    """It holds nothing of the table, which can be gigabytes, beyond what the study needs."""

    inputs: tuple[Origin, ...]
    kind: "Kind"
    outcome: OutcomeRecord
    sample: Sample
    candidates: Candidates
    rows: pl.DataFrame
    """For each row of the sample: its number in its file, from 1, and any identifiers."""
    rows_left_out: int
    columns_left_aside: dict[str, str]
    site_column: str
    site_names: tuple[str, ...]
    subgroups: list[Members]
    warnings: tuple[str, ...]
    test_rows: int = 0
    """The last rows of the sample that come from a test file."""
    test_rows_left_out: int = 0
    stack_column: str | None = None
    """What numbers the completions, in a file that holds several of the same rows."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each category that the file holds as codes, the label of each code."""

    @property
    def sites(self) -> list[Members]:
        return [
            (self.site_column, name, np.flatnonzero(self.sample.sites == code))
            for code, name in enumerate(self.site_names)
        ]
