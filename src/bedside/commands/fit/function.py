"""`bedside.fit`."""

from dataclasses import replace
from functools import partial
from typing import Unpack

from bedside import modelfile
from bedside.commands.fit.design import read_design
from bedside.commands.fit.options import FitOptions
from bedside.commands.fit.report import document, paper, tables
from bedside.commands.fit.result import FitStudy
from bedside.commands.fit.study import study_fit
from bedside.commands.predict.model import RiskModel
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.files import Writer
from bedside.outcomes.design import Design
from bedside.studies.lists import Names, Numbers
from bedside.studies.missing_codes import remember_codes
from bedside.tables import Source, read_table, read_transposed
from bedside.tables.dictionary import with_labels
from bedside.tables.options import ReadOptions, column_and_code, missing_codes


class Fit(Result, FitStudy):
    """A risk model and its validation. Its attributes are the keys of results.json."""

    command = "fit"

    @property
    def model(self) -> RiskModel:
        """The model that `save` writes, ready to predict."""
        return RiskModel(self.saved)

    _document = document.document
    _paper = paper.paper
    _tables = tables.tables

    def _files(self) -> dict[str, Writer]:
        return {"model.bedside": partial(modelfile.write, self.saved)}


def _fit(data: Source, options: FitOptions) -> Fit:
    design = open_design(data, options)
    study = study_fit(design, options, seed=options.seed, jobs=options.jobs)
    return Fit._of(replace(study, saved=remember_codes(study.saved, options.reading)), options)


@twin(FitOptions, _fit)
def fit(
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
    imputations: int | None = None,
    imputed: str | None = None,
    added: Names | None = None,
    validation: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    holdout: str | float | None = None,
    bootstrap: int | None = None,
    permutations: int | None = None,
    thresholds: Numbers | None = None,
    by: Names | None = None,
    labels: "Source | None" = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Fit:
    """Build a risk model, and learn how good it really is.

    Give a file or a frame. The options are those of `bedside fit`.

    >>> result = fit("patients.csv", outcome="died", exclude="discharge_date")  # doctest: +SKIP
    >>> result.performance.auc  # doctest: +SKIP
    >>> result.save("model")  # doctest: +SKIP
    """


def open_design(data: Source, options: FitOptions) -> Design:
    """Read the files, and let go of their tables before any model is fitted."""
    reading, outcomes, test = options.reading, options.outcomes, options.test
    read = read_transposed if options.transpose else read_table
    # The file of outcomes has a layout of its own, but the same codes for what is missing.
    codes = [entry for entry in missing_codes(reading) if not column_and_code(entry)[0]]
    return read_design(
        with_labels(read(data, **reading), options.labels),
        options,
        outcomes=None if outcomes is None else read_table(outcomes, missing=codes),
        test=None if test is None else read(test, **reading),
    )
