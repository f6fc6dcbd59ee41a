import numpy as np
import polars as pl
import pytest

import bedside

_KINDS = {
    "binary": {"outcome": "died"},
    "continuous": {"outcome": "score", "kind": "continuous"},
    "ordinal": {"outcome": "grade", "order": "mild,moderate,severe"},
    "time-to-event": {"outcome": "event", "time": "days", "horizon": 20},
    "multiclass": {"outcome": "grade"},
}


@pytest.fixture(scope="session")
def cohort():
    rng, rows = np.random.default_rng(0), 240
    age, crp = rng.normal(60, 12, rows).round(1), rng.lognormal(1, 0.8, rows).round(2)
    sex, excess = rng.choice(["female", "male"], rows), rng.normal(-1, 4, rows).round(1)
    harm = ((age - 55) / 15) ** 2 + np.log(crp) + 0.5 * (sex == "male") - 2.2
    noisy, wait = harm + rng.logistic(size=rows), rng.exponential(30 * np.exp(-harm / 2))
    columns = {
        "age": age,
        "sex": sex,
        "crp": crp,
        "base excess": excess,
        "Hb (g/dL)": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(13, 2, rows).round(1)),
        "stage": rng.choice([1, 2, 3], rows, p=[0.5, 0.3, 0.2]),
        "ward": [rng.choice(["east", 'the "old" one', None]) for _ in range(rows)],
        "died": (noisy > 0).astype(int),
        "score": noisy.round(2),
        "grade": np.array(["mild", "moderate", "severe"])[np.digitize(noisy, [-1, 1])],
        "days": np.minimum(wait, 40).round(2) + 0.01,
        "event": (wait < 40).astype(int),
    }
    return pl.DataFrame(columns).fill_nan(None)


@pytest.fixture(scope="session")
def fit(cohort):
    def fit(formula=None, outcome="binary", data=cohort, **options):
        scheme = {} if "test" in options else {"folds": 2, "repeats": 1}
        return bedside.fit(data, formula=formula, **_KINDS[outcome] | scheme | options)

    return fit


@pytest.fixture(scope="session")
def gusto(shared):
    whole = pl.read_csv(shared / "data/clinical/gusto.csv.gz", infer_schema_length=None)
    return whole.filter(pl.col("regl") == 1)
