"""`cluster` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.cluster.function import Clustering, cluster
from bedside.commands.simulated_patients import written


def example(folder: Path) -> Clustering:
    """Simulated patients with asthma of three subtypes, and an outcome that follows the subtype."""
    rng = np.random.default_rng(0)
    rows = 400
    subtype = rng.choice(3, rows, p=[0.45, 0.33, 0.22])

    def around(means: list[float], sd: float) -> np.ndarray:
        return rng.normal(np.array(means)[subtype], sd)

    def chance(shares: list[float]) -> np.ndarray:
        return rng.random(rows) < np.array(shares)[subtype]

    frame = pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "age_at_onset": around([13, 42, 46], 6).clip(1).astype(int),
            "bmi": around([24, 25, 35], 2.5).round(1),
            "eosinophils": np.exp(around([5.6, 6.7, 4.8], 0.35)).astype(int),
            "fev1_percent": np.where(chance([0.08] * 3), np.nan, around([90, 64, 76], 7).round()),
            "allergic": np.where(chance([0.85, 0.3, 0.2]), "yes", "no"),
            "admitted": chance([0.08, 0.35, 0.2]).astype(int),
        }
    )
    path = written(folder / "simulated_asthma.csv", frame)
    return cluster(path, exclude="admitted")
