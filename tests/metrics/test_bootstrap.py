"""Replicates made from weights equal the measures of the resampled rows."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import chisquare

from bedside.metrics import binning, bootstrap, replicates
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import Estimate
from bedside.metrics.tally import tally
from bedside.parallel import generator


def sample(rows, digits=12, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(-1.5, 1.2, rows)
    return rng.random(rows) < expit(truth), expit(1.3 * truth + 0.2).round(digits)


def width(estimate):
    return estimate.high - estimate.low


def test_every_unit_is_drawn_equally_often():
    weights = replicates.draw_weights(7, 5000, generator(0))
    assert (weights.sum(axis=1) == 7).all()
    assert chisquare(weights.sum(axis=0)).pvalue > 0.01
    assert weights.var() == pytest.approx(6 / 7, rel=0.03)


@pytest.mark.parametrize(("rows", "digits", "slack"), [(400, 2, 1e-9), (20_000, 12, 0.1)])
def test_replicates_equal_the_measures_of_resampled_patients(rows, digits, slack):
    """Exactly, where each risk has its own bin; else within a fraction of a standard error."""
    y, p = sample(rows, digits)
    patients, plan = np.arange(rows) % (rows // 2), Plan(thresholds=(0.2,))
    model, counts = assess(y, {"p": p}, plan).models["p"], tally(y, p)
    bins = binning.narrow_bins(counts, model.smooth.risk)
    layout = bootstrap.lay_out(y, p, patients, counts, model, bins)
    (found,) = bootstrap.replicate([layout], rows // 2, 5, seed=3, jobs=1)
    found = binning.unpooled(found, bins, model)
    names = [name for name, value in vars(model).items() if isinstance(value, Estimate)]
    names = [name for name in names if not name.startswith("brier_")]
    for index, weights in enumerate(replicates.draw_weights(rows // 2, 5, generator(3, 0))):
        drawn = np.repeat(np.arange(rows), weights[patients])
        slow = assess(y[drawn], {"p": p[drawn]}, Plan(thresholds=(0.2,), simulate=False)).models[
            "p"
        ]
        for name in names:
            # Pooling smooths the tail that holds Emax.
            rough = 5 if name.startswith("e") else 1
            tolerance = rough * slack * width(getattr(model, name)) / 4
            assert found[name][index] == pytest.approx(getattr(slow, name).value, abs=tolerance)
        assert found["rate"][index] == pytest.approx(slow.event_rate)
        point = slow.thresholds[0]
        assert found["points"][index, 0].tolist() == [point.fn, point.tn]


def test_formulas_and_the_bootstrap_agree_in_a_large_sample():
    y, p = sample(4000)
    scores = {"p": p, "q": p.round(1).clip(0.01, 0.99)}
    formula, resampled = (
        assess(y, scores, Plan(thresholds=(0.2,), prevalence=0.05, bootstrap=count))
        for count in (0, 1000)
    )
    pairs = [
        (formula.models["p"], resampled.models["p"]),
        (formula.models["p"].thresholds[0], resampled.models["p"].thresholds[0]),
        (formula.comparisons[0], resampled.comparisons[0]),
    ]
    for first, second in pairs:
        for name, estimate in vars(first).items():
            if isinstance(estimate, Estimate):
                other = getattr(second, name)
                assert other.value == estimate.value
                assert other != estimate
                assert width(other) == pytest.approx(width(estimate), rel=0.2), name


def test_copies_of_each_patient_add_no_precision():
    y, p = sample(500)
    scores = {"p": p, "q": p * np.random.default_rng(1).random(500)}
    once = assess(y, scores, Plan(bootstrap=300))
    copied = {name: np.tile(values, 4) for name, values in scores.items()}
    four = assess(np.tile(y, 4), copied, Plan(bootstrap=300), np.tile(np.arange(500), 4))
    for name in ("auc", "brier", "slope", "calibration_in_the_large"):
        assert width(getattr(four.models["p"], name)) == pytest.approx(
            width(getattr(once.models["p"], name))
        )
    assert four.comparisons[0].z == pytest.approx(once.comparisons[0].z, rel=0.15)


def test_the_seed_decides_the_intervals_and_the_workers_do_not():
    y, p = sample(300)
    first, threads, other = (
        repr(assess(y, {"p": p}, Plan(bootstrap=120, seed=seed, jobs=jobs)))
        for seed, jobs in ((0, 1), (0, 2), (1, 1))
    )
    assert first == threads != other


@pytest.mark.parametrize("seed", range(5))
def test_the_last_digit_of_the_risks_moves_no_bin(seed):
    y, p = sample(2000, seed=seed)
    nudged = (tally(y, p * (1 + steps * 2.0**-52)) for steps in range(8))
    assert len({binning.narrow_bins(counts, p).cuts.tobytes() for counts in nudged}) == 1
