"""What `fit` finds."""

from dataclasses import dataclass, field

import polars as pl

from bedside.arrays import Floats
from bedside.commands.fit.model_summary import Effect, LogisticEquation, SelectionSummary
from bedside.learners.findings import TreeNode
from bedside.metrics.discrimination import RankingCurve
from bedside.metrics.estimate import Estimate
from bedside.metrics.performance import Comparison, Performance
from bedside.modelfile import SavedModel
from bedside.studies.study import OutcomeRecord, Study
from bedside.studies.subgroups import Subgroup
from bedside.unrecorded import Unrecorded
from bedside.validation.held_out_measures import ClassesPerformance
from bedside.validation.heterogeneity import Spread
from bedside.validation.optimism import Correction
from bedside.validation.permutation import PermutationTest
from bedside.validation.retrieval import Recovery
from bedside.validation.sample_size import SampleSize
from bedside.validation.scheme import Scheme
from bedside.validation.stability import Stability


@dataclass(frozen=True)
class Yield:
    reviewed: int
    expected_found: float
    expected_yield: float


@dataclass(frozen=True, kw_only=True)
class UnlabelledSummary:
    recall: Estimate
    pseudo_f: Estimate
    prevalence: Estimate
    prevalence_stated: bool
    threshold: float
    """The risk from which the saved model calls a row positive."""
    unreviewed: int
    yields: tuple[Yield, ...]


@dataclass(frozen=True, kw_only=True)
class Validated:
    """What the held-out rows show. A field is empty where it does not apply."""

    performance: Performance | ClassesPerformance | None
    models: dict[str, Performance] | dict[str, ClassesPerformance] | dict[str, Recovery]
    comparisons: tuple[Comparison, ...] = ()
    unlabelled: UnlabelledSummary | None = None
    sites: tuple[Subgroup, ...] = ()
    between_sites: dict[str, Spread] = field(default_factory=dict)
    subgroups: tuple[Subgroup, ...] = ()
    optimism: dict[str, Correction] = field(default_factory=dict)
    reading_saved: Estimate | None = None

    roc: Unrecorded[dict[str, RankingCurve]] = field(default_factory=dict)
    found_by_reading: Unrecorded[Floats | None] = None
    review: Unrecorded[pl.DataFrame | None] = None

    # `models`, if they are of each kind.
    @property
    def binary_models(self) -> dict[str, Performance]:
        return {name: m for name, m in self.models.items() if isinstance(m, Performance)}

    @property
    def class_models(self) -> dict[str, ClassesPerformance]:
        return {name: m for name, m in self.models.items() if isinstance(m, ClassesPerformance)}

    @property
    def recoveries(self) -> dict[str, Recovery]:
        return {name: m for name, m in self.models.items() if isinstance(m, Recovery)}


@dataclass(frozen=True, kw_only=True)
class FitStudy(Validated, Study):
    outcome: OutcomeRecord
    n: int
    """The rows that the saved model was learnt from."""
    events: int | None
    class_counts: dict[str, int]
    patients: int | None
    rows_left_out: int
    features: tuple[str, ...]
    columns_left_aside: dict[str, str]
    missing: dict[str, int]
    validation: Scheme
    chosen: str
    """The name of the saved model."""
    times_chosen: dict[str, int]
    tuning: dict[str, float | str]
    equation: LogisticEquation | None
    strongest_terms: dict[str, float]
    importance: dict[str, Estimate]
    stability: Stability
    selection: SelectionSummary | None
    sample_size: SampleSize | None
    permutation_test: PermutationTest | None

    main: Unrecorded[str]
    """The name in `models` of the procedure that made the saved model."""
    descriptions: Unrecorded[dict[str, str]]
    """Of each candidate."""
    takes_gaps: Unrecorded[bool]
    """Whether the saved model does without imputation."""
    effects: Unrecorded[tuple[Effect, ...]]
    tree: Unrecorded[tuple[TreeNode, ...] | None]
    saved: Unrecorded[SavedModel]
    out_of_fold: Unrecorded[pl.DataFrame]
    coefficients: Unrecorded[pl.DataFrame | None]
