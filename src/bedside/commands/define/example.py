"""`define` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.define.function import Definition, define
from bedside.commands.simulated_patients import written

_PAPER = {
    "(intercept)": -6.1,
    "age": 0.055,
    "sex=female": 0.0,
    "sex=male": 0.42,
    "log(crp)": 0.48,
    "sbp<100": 1.1,
}


def example(folder: Path) -> Definition:
    """A made-up model of death from pneumonia, and patients for whom its risks are too high."""
    rng, rows = np.random.default_rng(3), 1500
    age, sbp = rng.normal([68, 122], [14, 22], (rows, 2)).clip(18, None).round().astype(int).T
    male, crp = rng.random(rows) < 0.55, rng.lognormal(4, 0.9, rows).round(1)
    log_odds = -7.9 + 0.055 * age + 0.42 * male + 0.48 * np.log(crp) + 1.1 * (sbp < 100)
    patients = {
        "age": age,
        "sex": np.where(male, "male", "female"),
        "crp": crp,
        "sbp": sbp,
        "died": (rng.logistic(size=rows) < log_odds).astype(int),
    }
    written(folder / "simulated_pneumonia.csv", pl.DataFrame(patients))
    paper = pl.DataFrame({"term": list(_PAPER), "coefficient": list(_PAPER.values())})
    path = written(folder / "simulated_coefficients.csv", paper)
    return define(path, outcome="died", example="age=70,sex=male,crp=40,sbp=130")
