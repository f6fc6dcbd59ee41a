"""`bedside.curve`."""

from typing import Unpack

import polars as pl

from bedside.commands.curve.options import CurveOptions
from bedside.commands.curve.plan import make_plan
from bedside.commands.curve.report.document import document
from bedside.commands.curve.result import CurveStudy
from bedside.commands.curve.study import study_curve
from bedside.commands.fit.function import open_design
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names, Numbers
from bedside.tables import Source
from bedside.tables.options import ReadOptions


class Curve(Result, CurveStudy):
    """Learning curves. Its attributes are the keys of results.json."""

    command = "curve"
    _document = document

    def _tables(self) -> dict[str, pl.DataFrame]:
        return {"curve": self.runs}


def _curve(data: Source, options: CurveOptions) -> Curve:
    fitting = options.of_fit()
    design = open_design(data, fitting)
    plan = make_plan(design, fitting, options.sizes, options.repeats, options.seed)
    study = study_curve(design, plan, options)
    return Curve._of(study, options)


@twin(CurveOptions, _curve)
def curve(
    data: Source,
    /,
    *,
    outcome: str,
    positive: str | float | None = None,
    time: Names | None = None,
    horizon: str | float | None = None,
    censored: str | float | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    order: Names | None = None,
    weights: str | None = None,
    features: Names | None = None,
    formula: str | None = None,
    exclude: Names | None = None,
    categorical: Names | None = None,
    text: Names | None = None,
    transpose: bool = False,
    outcomes: "Source | None" = None,
    model: Names = "auto",
    calibrator: str | None = None,
    select: str | None = None,
    strata: Names | None = None,
    unlabelled: bool = False,
    prevalence: str | float | None = None,
    patient: str | None = None,
    site: str | None = None,
    test: "Source | None" = None,
    folds: int | None = None,
    holdout: str | float | None = None,
    repeats: int | None = None,
    sizes: Numbers | None = None,
    labels: "Source | None" = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Curve:
    """Learn whether more patients would help, by repeating the fit at growing training sizes.

    Give a file or a frame. The options are those of `bedside curve`.

    >>> result = curve("patients.csv", outcome="died", model="ridge,boosting")  # doctest: +SKIP
    >>> result.models["boosting"].verdict  # doctest: +SKIP
    >>> result.tables["curve"]  # doctest: +SKIP
    """
