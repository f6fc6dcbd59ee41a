"""`python -m tests.modelfile.examples` saves a model of each kind that has none in this format.

The files stand for what users have stored. They are never written again.
"""

import io
import json
from pathlib import Path

import numpy as np
import polars as pl

import bedside
from bedside import modelfile
from bedside.calibrators.names import CALIBRATORS
from bedside.learners.names import LEARNERS, UNLABELLED_LEARNERS
from bedside.modelfile.archive import FORMAT_VERSION

FOLDER = Path(__file__).parent

KINDS = {
    **{name: {"model": name} for name in LEARNERS},
    **{f"unlabelled-{n}": {"model": n, "unlabelled": True} for n in UNLABELLED_LEARNERS},
    **{f"calibrate-{name}": {"method": name} for name in CALIBRATORS},
    "classes-auto": {"outcome": "grade"},
    "classes": {"model": "ridge", "outcome": "grade", "calibrator": "smooth"},
    "continuous-auto": {"outcome": "score", "kind": "continuous"},
    "continuous-linear": {"outcome": "score", "kind": "continuous", "model": "linear"},
    "ordinal-auto": {"outcome": "grade", "order": "mild,moderate,severe"},
    "formula": {"features": None, "formula": "rcs(age,3)*smoker + ward + log(age + 1):ward"},
    "hazards-repair": {"time": "years", "horizon": 2, "method": "logistic"},
    "hazards-auto": {"time": "years", "horizon": 2},
    "hazards-cox": {"time": "years", "horizon": 2, "model": "cox"},
    "hazards-competing": {"time": "years", "horizon": 2, "model": "cox", "strata": "ward"}
    | {"outcome": "grade", "positive": "severe", "censored": "mild"},
    "imputed": {"model": "logistic", "imputations": 3},
    "selected": {"model": "logistic", "select": "t-test", "calibrator": "platt"},
    "text": {"model": "ridge", "text": "note"},
}


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    age, smoker = rng.normal(60, 12, rows).round(), rng.integers(2, size=rows)
    harm = np.abs(age - 55) / 6 + smoker + rng.logistic(size=rows) - 2.5
    columns = {
        "age": np.where(rng.random(rows) < 0.1, np.nan, age),
        "smoker": smoker,
        "ward": rng.choice(["east", "north", "west"], rows),
        "note": np.where(harm + rng.normal(size=rows) > 0, "chest pain", "mild pain"),
        "score": (1 / (1 + np.exp(rng.normal(size=rows) - harm))).round(4),
        "grade": np.array(["mild", "moderate", "severe"])[np.digitize(harm, [-1, 1])],
        "died": (harm > 0).astype(int),
    }
    columns["years"] = rng.exponential(3 * np.exp(-harm / 3)).round(2)
    return pl.DataFrame(columns).fill_nan(None)


def fitted(kind):
    options = {"outcome": "died"} | KINDS[kind]
    if "method" in options:
        return bedside.calibrate(patients(80, 0), predictions="score", **options)
    return bedside.fit(
        patients(80, 0), folds=2, repeats=1, **{"features": "age,smoker,ward"} | options
    )


def saved_bytes(result):
    modelfile.write(result.saved, file := io.BytesIO())
    return file.getvalue()


def answers(model, new):
    """Every number that the model adds to a file of new patients."""
    added = model.predict(new, explain=True).table.drop(pl.read_csv(new).columns)
    return added.select(pl.selectors.numeric()).fill_null(0).to_dict(as_series=False)


if __name__ == "__main__":
    folder = FOLDER / f"version_{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    if not (new := folder / "patients.csv").exists():
        patients(4, 1).write_csv(new)
    for kind in KINDS:
        if not (path := folder / f"{kind}.bedside").exists():
            path.write_bytes(saved_bytes(result := fitted(kind)))
            path.with_suffix(".json").write_text(json.dumps(answers(result.model, new)) + "\n")
