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


def example_of_follow_up(folder: Path) -> Evaluation:
    """Five-year risks of relapse, from a right model and from one that ignores competing deaths."""
    rng = np.random.default_rng(2)
    rows, years = 2000, 5
    age, marker = rng.standard_normal((2, rows))
    relapse, death = 0.06 * np.exp(0.3 * age + 0.7 * marker), 0.07 * np.exp(0.9 * age)
    ends = np.array([rng.uniform(1, 9, rows), *rng.exponential(1 / np.array([relapse, death]))])
    either = relapse + death
    frame = pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "age": np.where(age < 0, "under 70", "70 or over"),
            "full": (relapse / either * -np.expm1(-years * either)).round(5),
            "ignores_death": (-np.expm1(-years * relapse)).round(5),
            "fu_days": np.ceil(365.25 * ends.min(axis=0)).astype(int),
            "status": np.array(["censored", "relapse", "death"])[ends.argmin(axis=0)],
        }
    )
    path = written(folder / "simulated_follow_up.csv", frame)
    return evaluate(
        path, time="fu_days", horizon="5y", positive="relapse", thresholds=0.2, by="age"
    )
