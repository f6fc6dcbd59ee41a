"""`profile` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.profile.function import Profile, profile
from bedside.commands.simulated_patients import written


def example(folder: Path) -> Profile:
    """Simulated admissions, with the faults that real ones have."""
    rng = np.random.default_rng(0)
    rows = 600
    age, frailty = rng.normal(66, 12, rows).clip(18, 98), rng.standard_normal(rows)
    died = rng.random(rows) < 1 / (1 + np.exp(1.6 - 0.05 * (age - 66) - frailty))
    weight, no_bloods = rng.normal(78, 14, rows), rng.random(rows) < 0.15
    frame = pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "age": age.astype(int),
            "sex": rng.choice(["female", "male"], rows),
            "ward": rng.choice(["medical", "surgical", "cardiac"], rows, p=[0.5, 0.3, 0.2]),
            "weight_kg": weight.round(1),
            "weight_lb": (weight * 2.2046).round(),
            "pulse": (rng.normal(82, 12, rows) + 6 * frailty).astype(int)
            * (rng.random(rows) > 0.02),
            "crp": np.where(no_bloods, np.nan, rng.lognormal(2.5 + 0.5 * frailty, 0.8).round(1)),
            "albumin": np.where(no_bloods, np.nan, rng.normal(38 - 2 * frailty, 4).round()),
            "discharged_to": np.where(died, "mortuary", rng.choice(["home", "care home"], rows)),
            "died": died.astype(int),
        }
    )
    path = written(folder / "simulated_admissions.csv", frame)
    return profile(path, outcome="died")
