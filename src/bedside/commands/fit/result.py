"""What `fit` finds."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from bedside.commands.fit.added import AddedValue
from bedside.commands.fit.equation import ModelEquation
from bedside.commands.fit.missing_values import ImputationSummary
from bedside.commands.fit.model_summary import PartialDependence, SelectionSummary
from bedside.commands.fit.points.nomogram import Nomogram
from bedside.commands.fit.points.study import PointScore
from bedside.learners.findings import TreeNode
from bedside.metrics.estimate import Estimate
from bedside.modelfile import SavedModel
from bedside.outcomes.findings import ValidatedStudy
from bedside.outcomes.kind import Kind
from bedside.studies.table_one import TableOne
from bedside.unrecorded import Unrecorded
from bedside.validation.permutation import PermutationTest
from bedside.validation.stability import Stability


@dataclass(frozen=True, kw_only=True)
class FitStudy(ValidatedStudy):
    rows_left_out: int
    features: tuple[str, ...]
    strata: Unrecorded[tuple[str, ...]]
    columns_left_aside: dict[str, str]
    missing: dict[str, int]
    imputation: ImputationSummary | None
    tuning: dict[str, float | str]
    equation: ModelEquation | None
    added_value: AddedValue | None
    nomogram: Nomogram | None
    point_score: PointScore | None
    why_no_points: str | None
    strongest_terms: dict[str, float]
    importance: dict[str, Estimate]
    stability: Stability
    selection: SelectionSummary | None
    sample_size: Any
    permutation_test: PermutationTest | None

    characteristics: Unrecorded[TableOne]
    incomplete_rows: Unrecorded[int]
    test_rows_left_out: Unrecorded[int]
    kind: Unrecorded[Kind]
    stated: Unrecorded[str | None]
    """The formula, if one was given."""
    is_recalibrated: Unrecorded[bool]
    places_knots: Unrecorded[bool]
    takes_gaps: Unrecorded[bool]
    """Whether the saved model does without imputation."""
    effects: Unrecorded[tuple[PartialDependence, ...]]
    tree: Unrecorded[tuple[TreeNode, ...] | None]
    saved: Unrecorded[SavedModel]
    out_of_fold: Unrecorded[pl.DataFrame]
    coefficients: Unrecorded[pl.DataFrame | None]
