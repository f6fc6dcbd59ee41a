"""Repairs under censoring: distance from the true risk.

Each figure is the root mean square gap, in percentage points, between the repaired and the true
risk at the horizon, over 40 seeded samples of each size. The model's risks are too high and too
extreme, and about 40% of patients are censored before the horizon. `logistic` is Cox recalibration,
or Fine-Gray's with competing events.
"""

from collections.abc import Iterator

import numpy as np

from bedside.calibrators.horizon import horizon_calibration
from bedside.metrics.survival.risk_sets import risk_sets
from benchmarks.harness import Finding

SAMPLES, SIZES, METHODS = 40, (300, 5000), ("smooth", "logistic")
# From a patient's score to the rates of censoring, the event and a competing event.
SETTINGS = {
    "Only level and slope are wrong": lambda x: (0.7, 0.35 * np.exp(0.8 * x), 1e-12),
    "The true curve bends": lambda x: (0.7, 0.2 * np.exp(1.4 * np.maximum(x, 0)), 1e-12),
    "Competing events": lambda x: (0.7, 0.35 * np.exp(0.8 * x), 0.4 * np.exp(0.8 * x)),
    "The sickest are lost first": lambda x: (0.7 * np.exp(0.7 * x), 0.35 * np.exp(0.8 * x), 1e-12),
}


def squared_gaps(rates_of, rows, rng):
    score = rng.standard_normal(rows)
    _, event, other = rates = np.array(np.broadcast_arrays(*rates_of(score)))
    ends, truth = rng.exponential(1 / rates), event / (event + other) * -np.expm1(-event - other)
    risks = -np.expm1(-0.5 * np.exp(1.2 * score))
    sets = risk_sets(ends.min(axis=0), ends.argmin(axis=0))
    maps = (horizon_calibration(method, "risk", risks, sets, 1.0) for method in METHODS)
    return [np.mean((each(risks[:, None])[:, 0] - truth) ** 2) for each in maps]


def measure() -> Iterator[Finding]:
    rng = np.random.default_rng(0)
    for setting, rates_of in SETTINGS.items():
        for rows in SIZES:
            gaps = np.sqrt(np.mean([squared_gaps(rates_of, rows, rng) for _ in range(SAMPLES)], 0))
            found = ", ".join(f"{m} {100 * gap:.1f}" for m, gap in zip(METHODS, gaps, strict=True))
            yield Finding(f"{setting}, {rows:,} rows", "", found, None)
