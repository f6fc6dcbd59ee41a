"""Coverage of the intervals for ICI, its kin and the parts of the Brier score.

Each row counts the 95% intervals that held the truth in 200 seeded samples with about 20% events,
so a coverage of 95% is measured with a standard error of 1.5 points. The target is at least 92%
for each measure. The true log odds x are normal. The calibrated model gives x, the slightly wrong
one 1.1 x + 0.25, and the badly wrong one 1.6 x + 1.4. The truth is the measure in the population,
where a calibrated model's gaps are 0. Weighted samples keep every event and a quarter of the
others, and are drawn from the population until they have as many rows as stated.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, ndtri

from bedside.metrics import binning, overall, smoother
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.tally import Tally, tally
from benchmarks.harness import Finding

SAMPLES, LOWEST = 200, 0.92
MEAN, SPREAD, KEPT = -1.7, 1.2, 0.25
MODELS = {"Calibrated": (1, 0), "Slightly wrong": (1.1, 0.25), "Badly wrong": (1.6, 1.4)}
DESIGNS = ((200, False), (5000, False), (1000, True))
MEASURES = {
    "ici": "ICI",
    "e50": "E50",
    "e90": "E90",
    "emax": "Emax",
    "brier_miscalibration": "miscalibration",
    "brier_discrimination": "discrimination",
    "brier_uncertainty": "uncertainty",
}


def population(slope, shift, points=100_000):
    logits = MEAN + SPREAD * ndtri((np.arange(points) + 0.5) / points)
    counts = Tally(expit(slope * logits + shift), expit(logits), expit(-logits))
    found = smoother.gaps(counts, *smoother.smooth(counts)[:2]) | overall.brier_parts(counts)
    return {name: round(value, 10) for name, value in found.items()}


def judged(slope, shift, rows, weighted, rng):
    logits = rng.normal(MEAN, SPREAD, 5 * rows)
    y = rng.random(logits.size) < expit(logits)
    kept = np.flatnonzero(y | (rng.random(y.size) < (KEPT if weighted else 1)))[:rows]
    y, risks = y[kept], expit(slope * logits[kept] + shift)
    plan = Plan(simulate=weighted, seed=int(rng.integers(2**31)))
    weights = np.where(y, 1, 1 / KEPT) if weighted else None
    model = assess(y, {"p": risks}, plan, weights=weights).models["p"]
    if weighted:
        return model
    # The intervals alone: the expected ranges, which `simulate` adds, would double the time.
    return binning.resampled(binning.narrow_bins(tally(y, risks), model.smooth.risk), model, rng)


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def measure() -> Iterator[Finding]:
    rng = np.random.default_rng(0)
    for title, line in MODELS.items():
        truth = population(*line)
        for rows, weighted in DESIGNS:
            models = [judged(*line, rows, weighted, rng) for _ in range(SAMPLES)]
            covered = {
                label: np.mean([covers(getattr(model, name), truth[name]) for model in models])
                for name, label in MEASURES.items()
            }
            work = f"{title}, {rows:,} {'weighted ' if weighted else ''}rows"
            measured = "; ".join(f"{label} {share:.1%}" for label, share in covered.items())
            yield Finding(work, f"{LOWEST:.0%}", measured, bool(min(covered.values()) >= LOWEST))
            if weighted and not truth["ici"]:
                within = np.mean([covers(m.if_calibrated["ici"], m.ici.value) for m in models])
                yield Finding(f"{work}: ICI within its expected range", "", f"{within:.1%}", None)
