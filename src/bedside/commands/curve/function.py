"""`bedside.curve`."""

from dataclasses import fields
from pathlib import Path
from typing import Unpack

import polars as pl

from bedside.commands.curve.plan import check_counts, make_plan
from bedside.commands.curve.report.document import document
from bedside.commands.curve.result import CurveStudy
from bedside.commands.curve.study import study_curve
from bedside.commands.fit.function import _names_only, open_design
from bedside.commands.fit.function import example as fit_example
from bedside.commands.fit.options import FitOptions
from bedside.commands.result import Result, recorded_options
from bedside.parallel import on_cluster
from bedside.report.document import Document
from bedside.studies.lists import Names, Numbers
from bedside.tables import Source
from bedside.tables.options import ReadOptions


class Curve(Result, CurveStudy):
    """Learning curves. Its attributes are the keys of results.json."""

    command = "curve"

    def _document(self) -> Document:
        return document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return {"curve": self.runs}


def curve(
    data: Source,
    /,
    *,
    outcome: str,
    positive: str | float | None = None,
    features: Names | None = None,
    exclude: Names | None = None,
    categorical: Names | None = None,
    text: Names | None = None,
    transpose: bool = False,
    outcomes: "Source | None" = None,
    model: Names = "auto",
    calibrator: str | None = None,
    select: str | None = None,
    unlabelled: bool = False,
    prevalence: str | float | None = None,
    patient: str | None = None,
    site: str | None = None,
    test: "Source | None" = None,
    folds: int | None = None,
    holdout: str | float | None = None,
    repeats: int | None = None,
    sizes: Numbers | None = None,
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
    given = dict(locals())
    # A repeat is one split here, where for `fit` it is a whole cross-validation.
    alike = {field.name for field in fields(FitOptions)}.intersection(given) - {"repeats"}
    options = FitOptions(**{name: given[name] for name in alike})
    options.method(test is not None)
    check_counts(sizes, repeats)
    with on_cluster(scheduler):
        design = open_design(
            data, options, reading, transpose=transpose, outcomes=outcomes, test=test
        )
        plan = make_plan(design, options, sizes, repeats, seed)
        study = study_curve(design, plan, seed=seed, jobs=jobs)
    return Curve._of(study, recorded_options(given | _names_only(test, outcomes), "data"))


def example(folder: Path) -> Curve:
    """Would more of the simulated patients help a regression on splines?"""
    fit_example(folder)
    return curve(
        folder / "simulated_patients.csv", outcome="died", exclude="hospital", model="splines"
    )
