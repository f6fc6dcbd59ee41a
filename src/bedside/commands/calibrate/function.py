"""`bedside.calibrate`."""

from dataclasses import replace
from functools import partial
from typing import Unpack

from bedside import console, modelfile
from bedside.commands.applied_model import apply_model_file, with_model_named
from bedside.commands.calibrate import paper, report
from bedside.commands.calibrate.options import CalibrateOptions
from bedside.commands.calibrate.study import CalibrationStudy, study_calibration
from bedside.commands.calibrate.updating.study import study_update
from bedside.commands.predict.model import RiskModel
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.files import Writer
from bedside.outcomes.saved import ModelSource
from bedside.studies.lists import Names, Numbers
from bedside.studies.missing_codes import remember_codes
from bedside.tables import Source, read_table
from bedside.tables.dictionary import with_labels
from bedside.tables.options import ReadOptions


class Calibration(Result, CalibrationStudy):
    """A repair of a model's risks, and its test. Its attributes are the keys of results.json."""

    command = "calibrate"

    @property
    def model(self) -> RiskModel:
        """The repair that `save` writes, ready for new risks."""
        return RiskModel(self.saved)

    _document = report.document
    _paper = paper.paper
    _tables = report.tables

    def _files(self) -> dict[str, Writer]:
        return {"model.bedside": partial(modelfile.write, self.saved)}

    def __repr__(self) -> str:
        equation = self.particulars["equation"] if "update" in self.particulars else None
        return super().__repr__() + (f"\n\n{console.as_shown(equation.text)}" if equation else "")


def _calibrate(data: Source, options: CalibrateOptions) -> Calibration:
    if options.model_file is None:
        table = with_labels(read_table(data, **options.reading), options.labels)
        study, reading = study_calibration(table, options), options.reading
    else:
        applied = apply_model_file(data, options)
        study, reading = (
            with_model_named(study_update(applied), applied),
            applied.options.reading,
        )
    study = replace(study, saved=remember_codes(study.saved, reading))
    return Calibration._of(study, options)


@twin(CalibrateOptions, _calibrate)
def calibrate(
    data: Source,
    /,
    *,
    outcome: str | None = None,
    positive: str | float | None = None,
    time: Names | None = None,
    horizon: str | float | None = None,
    censored: str | float | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    order: Names | None = None,
    weights: str | None = None,
    predictions: str | None = None,
    method: str = "smooth",
    model_file: "ModelSource | None" = None,
    percent: bool = False,
    thresholds: Numbers | None = None,
    patient: str | None = None,
    prevalence: str | float | None = None,
    labels: "Source | None" = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Calibration:
    """Repair a model's risks, or turn its scores into risks.

    Give a file or a frame. The options are those of `bedside calibrate`.

    >>> result = calibrate("risks.csv", outcome="died", predictions="score")  # doctest: +SKIP
    >>> result.before.slope, result.after.slope  # doctest: +SKIP
    """
