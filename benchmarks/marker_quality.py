"""Coverage of the intervals at a fixed specificity, for net benefit and for a new site.

Each row is 2,000 seeded samples, so 95% is measured with a standard error of half a point. The
marker is normal, and 1.2 SD higher in patients with the event. Net benefit at 20% is compared
between a right model and one that lacks a predictor; the truth is from 4 million patients. Sites
have 100 to 1,000 patients, about 20% with the event, and calibration-in-the-large that varies
between them with the stated SD; the prediction interval should hold that of one more site.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, ndtr, ndtri

from bedside.metrics import linearised
from bedside.metrics.operating_points import SPECIFICITY, operating_point
from bedside.outcomes.names import kind_named
from bedside.targets import Events
from bedside.validation.heterogeneity import pool
from benchmarks.harness import Finding

SAMPLES = 2000
SHIFT = 1.2


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def at_specificity(events, others, target, rng):
    y = np.r_[np.ones(events), np.zeros(others)]
    found = operating_point("", rng.normal(SHIFT * y), y, 1 - y, SPECIFICITY, target)
    return holds(found.sensitivity, ndtr(SHIFT - ndtri(target)))


def benefit(rows, rng):
    x, marker = rng.normal(size=(2, rows))
    full = expit(x + marker - 1.8)
    target, kind = Events.where(rng.random(rows) < full), kind_named("binary")
    first, second = (kind.net_benefit(target, risks, 0.2) for risks in (full, expit(x - 1.5)))
    return first.minus(second).estimate()


def between_sites(sites, sd, rng):
    estimates = []
    for rows, shift in zip(rng.integers(100, 1000, sites), rng.normal(0, sd, sites), strict=True):
        logits = rng.normal(-1.6, 1, rows)
        outcome = rng.random(rows) < expit(logits + shift)
        estimates.append(linearised.calibration_in_the_large(outcome, expit(logits)).estimate())
    found = pool(estimates)
    return holds(found.mean, 0), holds(found.prediction, rng.normal(0, sd))


def finding(work, covered):
    return Finding(work, "93-97%", f"{covered:.1%}", bool(0.93 <= covered <= 0.97))


def measure() -> Iterator[Finding]:
    rng = np.random.default_rng(0)
    for events, others, target in (
        (40, 70, 0.9),
        (200, 800, 0.9),
        (200, 200, 0.95),
        (99, 99, 0.99),
    ):
        yield finding(
            f"Sensitivity at a specificity of {target:.0%}; {events} events, {others} others",
            np.mean([at_specificity(events, others, target, rng) for _ in range(SAMPLES)]),
        )
    truth = benefit(4_000_000, rng).value
    yield finding(
        "Difference in net benefit; 400 patients",
        np.mean([holds(benefit(400, rng), truth) for _ in range(SAMPLES)]),
    )
    for sites, sd in ((5, 0.3), (15, 0.3), (15, 0.1)):
        mean, new = np.mean([between_sites(sites, sd, rng) for _ in range(SAMPLES)], axis=0)
        yield finding(f"Mean of {sites} sites; SD {sd}", mean)
        yield finding(f"A new site, from {sites}; SD {sd}", new)
