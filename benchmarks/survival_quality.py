"""Coverage of the intervals under censoring.

Each row is the share of 95% intervals that held the truth, in 2,000 seeded samples of 1,000
patients. Times are exponential, and half of the patients are censored before the horizon. The
model's risks are too high and too extreme. The truth is each measure on 4 million patients whose
outcomes are all known. A coverage of 95% is measured with a standard error of half a point. The
interval of observed / expected takes the mean predicted risk as fixed, which makes it a little
wide. ICI is judged in the first 400 samples, against its value in 400,000 rows.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from bedside.metrics import discrimination
from bedside.metrics.survival import accuracy, curves
from bedside.metrics.survival.calibration import calibration_curve
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.risk_sets import risk_sets
from benchmarks.follow_up import HORIZON, patients
from benchmarks.harness import Finding

SAMPLES, ICI_SAMPLES, ROWS = 2000, 400, 1000
# The rates of competing events and of censoring.
SETTINGS = {"no competing events": (0.0, 0.19), "competing events": (0.06, 0.24)}
TARGETED = ("AUC", "Brier score", "Observed / expected")


def truths(rng, rates):
    everyone = patients(4_000_000, rng, *rates)
    rate, brier = everyone.case.mean(), np.mean((everyone.case - everyone.risk) ** 2)
    many = patients(400_000, rng, *rates)
    return {
        "AUC": discrimination.auc(everyone.case, everyone.risk),
        "Brier score": brier,
        "Observed / expected": rate / everyone.risk.mean(),
        "Scaled Brier score": 1 - brier / (rate * (1 - rate)),
        "Observed risk": rate,
        "ICI": calibration_curve(risk_sets(many.time, many.status), many.risk, HORIZON).ici.value,
    }


def estimates(sample, with_ici):
    sets = risk_sets(sample.time, sample.status)
    known, observed = known_outcomes(sets, HORIZON), curves.observed_risk(sets, HORIZON)
    found = {
        "AUC": accuracy.auc(known, sample.risk).estimate(),
        "Brier score": accuracy.brier(known, sample.risk).estimate(),
        "Observed / expected": accuracy.observed_over_expected(observed, sample.risk).estimate(),
        "Scaled Brier score": accuracy.scaled_brier(known, sample.risk).estimate(),
        "Observed risk": curves.risk_estimate(observed),
    }
    if with_ici:
        found["ICI"] = calibration_curve(sets, sample.risk, HORIZON).ici
    return found, known.lost.mean()


def measure() -> Iterator[Finding]:
    for setting, rates in SETTINGS.items():
        rng = np.random.default_rng(0)
        truth, covered, made, censored = truths(rng, rates), Counter(), Counter(), 0.0
        for index in range(SAMPLES):
            found, lost = estimates(patients(ROWS, rng, *rates), index < ICI_SAMPLES)
            censored += lost / SAMPLES
            made.update(found.keys())
            covered.update(name for name, e in found.items() if e.low <= truth[name] <= e.high)
        yield Finding(f"Censored before the horizon, {setting}", "", f"{censored:.0%}", None)
        for name in truth:
            share = covered[name] / made[name]
            target, met = ("93-97%", 0.93 <= share <= 0.97) if name in TARGETED else ("", None)
            yield Finding(f"{name}, {setting}", target, f"{share:.1%}", met)
