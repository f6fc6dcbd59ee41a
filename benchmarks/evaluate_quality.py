"""Coverage of evaluate's intervals.

Each row is the share of 95% intervals that held the truth, in 2,000 seeded samples of 1,000
patients with about 20% events. The risks come from a model whose risks are too extreme and too
high. The truth is each measure on 10 million patients. A coverage of 95% is measured with a
standard error of half a point. The last row counts samples of a perfect model.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from bedside.metrics.assessment import Plan, assess
from benchmarks.harness import Finding

SAMPLES, PERFECT_SAMPLES, ROWS = 2000, 500, 1000
TARGETED = {
    "auc": "AUC",
    "brier": "Brier score",
    "slope": "Calibration slope",
    "calibration_in_the_large": "Calibration-in-the-large",
}
OTHERS = {
    "log_loss": "Log loss",
    "scaled_brier": "Scaled Brier score",
    "observed_over_expected": "Observed / expected",
    "average_precision": "Area under precision-recall",
}


def judged(rows, rng, perfect=False):
    truth = rng.normal(-1.7, 1.2, rows)
    risks = expit(truth if perfect else 1.3 * truth + 0.6)
    plan = Plan(simulate=perfect, seed=int(rng.integers(2**31)))
    return assess(rng.random(rows) < expit(truth), {"p": risks}, plan).models["p"]


def measure() -> Iterator[Finding]:
    rng = np.random.default_rng(0)
    truth = judged(10**7, rng)
    models = [judged(ROWS, rng) for _ in range(SAMPLES)]
    for name, title in (TARGETED | OTHERS).items():
        true = getattr(truth, name).value
        covered = np.mean([not getattr(model, name).excludes(true) for model in models])
        target, met = ("93-97%", bool(0.93 <= covered <= 0.97)) if name in TARGETED else ("", None)
        yield Finding(title, target, f"{covered:.1%}", met)
    perfect = [judged(ROWS, rng, perfect=True) for _ in range(PERFECT_SAMPLES)]
    within = np.mean([not m.if_calibrated["ici"].excludes(m.ici.value) for m in perfect])
    work = f"ICI within its expected range, in {PERFECT_SAMPLES} samples"
    yield Finding(work, "", f"{within:.1%}", None)
