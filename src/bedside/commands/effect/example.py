"""`effect` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from bedside.commands.effect.function import Effect, effect
from bedside.commands.simulated_patients import written


def write_cohort(folder: Path) -> Path:
    """Steroids go to the sickest, and save lives by sparing some of them ventilation."""
    rng, rows = np.random.default_rng(0), 3000
    age = rng.normal(66, 13, rows).clip(18, 98).round()
    copd = rng.random(rows) < expit(-1.2 + 0.03 * (age - 66))
    severity = rng.normal(20 + 0.1 * (age - 66) + 2 * copd, 5).round()
    hospital = rng.choice(3, rows)
    habit = np.array([-0.4, 0, 0.4])[hospital]
    steroids = rng.random(rows) < expit(-0.9 + 0.14 * (severity - 20) + 0.8 * copd + habit)
    ventilated = rng.random(rows) < expit(-1 + 0.14 * (severity - 20) - 0.7 * steroids)
    frailty = 0.03 * (age - 66) + 0.15 * (severity - 20) + 0.6 * copd + 0.5 * habit
    died = rng.random(rows) < expit(-2 + frailty + ventilated - 0.3 * steroids)
    columns = {
        "id": np.arange(1, rows + 1),
        "age": age.astype(int),
        "copd": np.where(copd, "yes", "no"),
        "severity": severity.astype(int),
        "hospital": np.array(["North", "East", "West"])[hospital],
        "steroids": np.where(steroids, "yes", "no"),
        "ventilated": np.where(ventilated, "yes", "no"),
        "died": died.astype(int),
    }
    return written(folder / "simulated_cohort.csv", pl.DataFrame(columns))


def example(folder: Path) -> Effect:
    causes = {
        "copd": "age",
        "severity": "age copd",
        "steroids": "severity copd hospital",
        "ventilated": "severity steroids",
        "died": "age copd severity hospital steroids ventilated",
    }
    arcs = [(cause, name) for name, own in causes.items() for cause in own.split()]
    written(folder / "causes.csv", pl.DataFrame(arcs, schema=["from", "to"], orient="row"))
    adjust = "age,severity,copd,hospital"
    return effect(write_cohort(folder), treatment="steroids", outcome="died", adjust=adjust)
