"""`evaluate` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.evaluate.function import Evaluation, evaluate
from bedside.commands.simulated_patients import written


def example(folder: Path) -> Evaluation:
    """Three simulated models of one simulated outcome: right, lacking a marker, and overfitted."""
    rng = np.random.default_rng(1)
    rows = 3000
    age, marker, noise = rng.standard_normal((3, rows))
    logits = {
        "full": -2 + 0.9 * age + 0.9 * marker,
        "age_only": -1.75 + 0.8 * age,
        "overfitted": -2.5 + 1.4 * age + 1.4 * marker + 0.9 * noise,
    }
    risks = {name: 1 / (1 + np.exp(-values)) for name, values in logits.items()}
    frame = pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "sex": rng.choice(["female", "male"], rows),
            **{name: values.clip(1e-5, 1 - 1e-5).round(5) for name, values in risks.items()},
            "died": (rng.random(rows) < risks["full"]).astype(int),
        }
    )
    path = written(folder / "simulated_risks.csv", frame)
    return evaluate(path, thresholds=0.1, by="sex")
