"""Real and simulated patients for the tests of fitting a time to an event."""

import json

import numpy as np
import polars as pl


def reference(shared, name):
    return json.loads((shared / "reference/survival" / f"{name}.json").read_text())


def gbsg(shared):
    """The terms of R's fit, the time and status, and the whole table."""
    table = pl.read_csv(shared / "data/survival/gbsg.csv")
    grades = [(pl.col("grade") == grade).alias(f"grade{grade}") for grade in (2, 3)]
    X = table.select("age", "meno", "size", *grades, "nodes", "pgr", "hormon")
    return X.to_numpy().astype(float), table.select("time", "status").to_numpy() * 1.0, table


def mgus(shared):
    table = pl.read_csv(shared / "data/survival/mgus2.csv", infer_schema_length=None)
    table = table.drop_nulls(["hgb", "creat", "mspike"])
    X = table.select("age", pl.col("sex") == "M", "hgb", "creat", "mspike")
    return X.to_numpy().astype(float), table.select("time", "status").to_numpy() * 1.0


def simulated(rows, terms=3, *, competing=False, seed=0, score=lambda X: 0.8 * X[:, 0]):
    """The terms, the time and status, and the true risk by time 1."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, terms))
    event = 0.5 * np.exp(score(X))
    other = 0.5 * np.exp(0.7 * X[:, 1]) if competing else np.full(rows, 1e-12)
    times = np.c_[rng.uniform(0, 4, rows), rng.exponential(1 / event), rng.exponential(1 / other)]
    risk = event / (event + other) * -np.expm1(-(event + other))
    return X, np.c_[times.min(axis=1), times.argmin(axis=1)], risk
