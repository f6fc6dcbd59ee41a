"""`calibrate` in the demo."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from bedside.commands.calibrate.function import Calibration, calibrate
from bedside.commands.define.example import example as published
from bedside.commands.simulated_patients import written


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
    path = written(folder / "simulated_old_model.csv", frame)
    return calibrate(path)


def example_of_update(folder: Path) -> Calibration:
    """The model of `define`'s tour, in patients who do better than it expects."""
    with TemporaryDirectory() as scratch:
        model = published(folder).save(scratch).with_name("model.bedside")
        return calibrate(folder / "simulated_pneumonia.csv", model_file=model, method="closed-test")
