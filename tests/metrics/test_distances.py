"""Intervals for ICI and its kin. Their coverage is measured in benchmarks/distance_quality.py."""

import math

import numpy as np
import pytest
from scipy.special import expit, ndtri

from bedside.metrics import distances
from bedside.metrics.assessment import Plan, assess

NAMES = (*distances.FROM_CALIBRATION, "brier_discrimination", "brier_uncertainty")


def judged(y, risks, plan=None, **options):
    return assess(y, {"p": risks}, plan or Plan(), **options).models["p"]


def cohort(rows, seed=0):
    rng = np.random.default_rng(seed)
    truth = expit(rng.normal(-1, 1.2, rows))
    return rng.random(rows) < truth, truth


@pytest.mark.parametrize(
    "options", [{}, {"plan": Plan(bootstrap=200)}, {"weights": np.linspace(1, 5, 3000)}]
)
def test_intervals_hold_the_true_distance_which_may_be_zero(options):
    y, truth = cohort(3000)
    right, halved = judged(y, truth, **options), judged(y, truth / 2, **options)
    for name in distances.FROM_CALIBRATION:
        estimate = getattr(right, name)
        assert 0 == estimate.low < estimate.value < estimate.high, name
        assert not right.if_calibrated[name].excludes(estimate.value), name
    gap = truth / 2
    true = [gap.mean(), *np.quantile(gap, [0.5, 0.9, 1]), np.mean(gap**2)]
    for name, value in zip(distances.FROM_CALIBRATION, true, strict=True):
        assert 0.6 * value < getattr(halved, name).low < value < getattr(halved, name).high, name


def test_far_from_zero_the_interval_of_ici_is_that_of_a_mean():
    y, truth = cohort(3000)
    ici, error = judged(y, truth / 2).ici, np.std(y - truth / 2) / math.sqrt(y.size)
    assert ici.high - ici.low == pytest.approx(2 * 1.96 * error, rel=0.15)


@pytest.mark.parametrize(
    "risks", [[0.5] * 20, [0, 1] * 10, [1, 0] * 10, [0.1, 0.9] * 10, np.linspace(0, 1, 20)]
)
def test_degenerate_risks_lie_within_their_intervals(risks):
    model = judged(np.arange(20) % 2 == 1, np.array(risks, dtype=float))
    for name in NAMES:
        estimate = getattr(model, name)
        assert 0 <= estimate.low <= estimate.value <= estimate.high, name
    assert model.brier_uncertainty.low < model.brier_uncertainty.high == 0.25


def test_a_curve_that_errs_only_in_level_has_the_normal_interval():
    noise = 0.01 * ndtri((np.arange(2000) + 0.5) / 2000)[:, None] * np.ones(9)
    for name in distances.GAPS:
        far, near = (distances.gap_interval(name, x, np.full(9, -x), noise) for x in (0.1, 0.015))
        assert (far.low, far.high) == pytest.approx((0.0804, 0.1196), abs=1e-4)
        assert (near.low, near.high) == pytest.approx((0, 0.0346), abs=1e-4)


def test_one_outcome_alone_gives_no_interval():
    assert math.isnan(judged(np.zeros(30, bool), np.linspace(0.1, 0.3, 30)).ici.low)


def test_a_patients_repeated_rows_do_not_narrow_the_range_of_chance():
    y, risks = cohort(300)
    patients = np.repeat(np.arange(300), 9)
    repeated = judged(y[patients], risks[patients], Plan(bootstrap=200), patients=patients)
    once = judged(y, risks).if_calibrated["ici"]
    assert repeated.if_calibrated["ici"].high == pytest.approx(once.high, rel=0.25)
