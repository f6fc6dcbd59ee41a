"""`bedside.calibrate`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from bedside import modelfile
from bedside.commands.calibrate import report
from bedside.commands.calibrate.study import CalibrationStudy, study_calibration
from bedside.commands.predict.model import RiskModel
from bedside.commands.result import Result, recorded_options
from bedside.files import Writer, write_files
from bedside.report.document import Document
from bedside.studies.lists import Numbers
from bedside.studies.missing_codes import remember_codes
from bedside.tables import Source, read_table, write_csv
from bedside.tables.options import ReadOptions


class Calibration(Result, CalibrationStudy):
    """A repair of a model's risks, and its test. Its attributes are the keys of results.json."""

    command = "calibrate"

    @property
    def model(self) -> RiskModel:
        """The repair that `save` writes, ready for new risks."""
        return RiskModel(self.saved)

    def _document(self) -> Document:
        return report.document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return report.tables(self)

    def _files(self) -> dict[str, Writer]:
        return {"model.bedside": partial(modelfile.write, self.saved)}


def calibrate(
    data: Source,
    /,
    *,
    outcome: str | None = None,
    positive: str | float | None = None,
    predictions: str | None = None,
    method: str = "smooth",
    percent: bool = False,
    thresholds: Numbers | None = None,
    patient: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Calibration:
    """Repair a model's risks, or turn its scores into risks.

    Give a file or a frame. The options are those of `bedside calibrate`.

    >>> result = calibrate("risks.csv", outcome="died", predictions="score")  # doctest: +SKIP
    >>> result.before.slope, result.after.slope  # doctest: +SKIP
    """
    options = recorded_options(locals(), "data")
    study = study_calibration(
        read_table(data, **reading),
        outcome=outcome,
        positive=None if positive is None else str(positive),
        predictions=predictions,
        method=method,
        percent=percent,
        thresholds=thresholds,
        patient=patient,
        seed=seed,
        jobs=jobs,
    )
    study = replace(study, saved=remember_codes(study.saved, reading))
    return Calibration._of(study, options)


def example(folder: Path) -> Calibration:
    """A simulated model from elsewhere, whose risks are too high and too extreme here."""
    rng = np.random.default_rng(1)
    log_odds = rng.normal(-2, 1.2, 2000)
    frame = pl.DataFrame(
        {
            "id": np.arange(1, log_odds.size + 1),
            "old_risk": (1 / (1 + np.exp(-1.8 - 1.5 * log_odds))).round(5),
            "died": (rng.logistic(size=log_odds.size) < log_odds).astype(int),
        }
    )
    path = folder / "simulated_old_model.csv"
    write_files({path: partial(write_csv, frame)})
    return calibrate(path)
