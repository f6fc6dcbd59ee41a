"""The measures against slow versions, scikit-learn, and their own invariants."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, confusion_matrix, roc_curve

from bedside.metrics import smoother
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import Z95, holm
from bedside.metrics.logistic_calibration import logistic_calibration
from bedside.metrics.tally import tally
from tests.metrics import slow

QUICK = Plan(simulate=False)


@st.composite
def samples(draw):
    """Risks with many ties or none, some at exactly 0 or 1, and at least two of each outcome."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, digits = draw(st.integers(4, 300)), draw(st.sampled_from([1, 2, 9]))
    risks = rng.beta(draw(st.sampled_from([0.2, 1, 5])), 2, (2, rows)).round(digits)
    y = rng.random(rows) < risks[0]
    y[:4] = True, True, False, False
    return y, *risks


def one(y, p, plan=QUICK):
    return assess(np.array(y, bool), {"p": np.array(p, float)}, plan).models["p"]


@given(samples())
def test_ranking_matches_counting_pairs(sample):
    y, p, q = sample
    found = assess(y, {"p": p, "q": q}, QUICK)
    model, change = found.models["p"], found.comparisons[0]
    assert model.auc.value == pytest.approx(slow.auc(y, p))
    assert model.auc_standard_error**2 == pytest.approx(slow.delong_variance(y, slow.wins(y, p)))
    assert model.average_precision.value == pytest.approx(average_precision_score(y, p))
    if variance := round(slow.delong_variance(y, slow.wins(y, p) - slow.wins(y, q)), 20):
        assert change.z == pytest.approx((slow.auc(y, p) - slow.auc(y, q)) / math.sqrt(variance))


@given(samples())
def test_smoother_matches_a_fit_at_each_point(sample):
    y, p, _ = sample
    for at, observed, worth in zip(*smoother.smooth(tally(y, p)), strict=True):
        assert (observed, worth) == pytest.approx(slow.local_fit(y, p, at), rel=1e-6, abs=1e-9)


@given(samples())
def test_groups_and_parts_add_up(sample):
    y, p, _ = sample
    model = one(y, p)
    assert [group.n for group in model.deciles] == slow.decile_sizes(p)
    assert sum(group.events for group in model.fixed_bins) == y.sum()
    assert model.histogram.events.sum() + model.histogram.non_events.sum() == y.size
    parts = model.brier_miscalibration.value - model.brier_discrimination.value
    assert parts + model.brier_uncertainty.value == pytest.approx(np.mean((y - p) ** 2))
    l1 = np.abs(y - p).sum() / (y.sum() * (~y).sum())
    assert model.joint_index.value == pytest.approx(slow.auc(y, p) - l1)


@given(samples())
def test_cutpoints_match_a_confusion_matrix(sample):
    y, p, _ = sample
    model = one(y, p, Plan(thresholds=(0.2,), simulate=False))
    for point in filter(None, (*model.thresholds, model.youden)):
        table = confusion_matrix(y, p >= point.threshold).ravel().tolist()
        assert [point.tn, point.fp, point.fn, point.tp] == table
        wilson = binomtest(point.tp, point.tp + point.fn).proportion_ci(method="wilson")
        assert (point.sensitivity.low, point.sensitivity.high) == pytest.approx(wilson)
    false, true, _ = roc_curve(y, p)
    best = model.youden and model.youden.sensitivity.value + model.youden.specificity.value - 1
    assert (best or 0) == pytest.approx(max(true - false), abs=1e-12)


def test_row_order_changes_nothing():
    rng = np.random.default_rng(0)
    p = rng.random(2000).round(3)
    y, order = rng.random(2000) < p, rng.permutation(2000)
    assert repr(one(y, p, Plan())) == repr(one(y[order], p[order], Plan()))


@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (-25, 1), (8, 0.01), (-200, 30), (0, -3)])
def test_logistic_fits_converge_for_risks_that_are_far_off(shift, stretch):
    rng = np.random.default_rng(1)
    truth = rng.normal(-1, 1.2, 400)
    y, p = rng.random(400) < expit(truth), expit(shift + stretch * truth)
    line, z = logistic_calibration(tally(y, p)), logit(p)
    assert np.sum(y - expit(z + line.calibration_in_the_large.value)) == pytest.approx(0, abs=1e-7)
    best = minimize(
        lambda b: np.sum(np.logaddexp(0, b[0] + b[1] * truth) - y * (b[0] + b[1] * truth)), [0, 0]
    )
    assert line.slope.value * stretch == pytest.approx(best.x[1], abs=1e-4)


def test_likelihood_ratios_and_values_at_a_prevalence():
    y = np.repeat([True, True, False, False], [90, 10, 20, 180])
    p = np.repeat([0.8, 0.1, 0.8, 0.1], [90, 10, 20, 180])
    (point,) = one(y, p, Plan(thresholds=(0.5,), prevalence=0.01, simulate=False)).thresholds
    margin = math.exp(Z95 * math.sqrt(0.1 / 90 + 0.9 / 20))
    ratio = point.positive_likelihood_ratio
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx((9, 9 / margin, 9 * margin))
    assert point.negative_likelihood_ratio.value == pytest.approx(1 / 9)
    assert point.ppv_at_prevalence.value == pytest.approx(0.009 / (0.009 + 0.099))
    assert point.npv_at_prevalence.value == pytest.approx(0.891 / (0.891 + 0.001))
    npv = point.npv_at_prevalence
    assert npv.low < npv.value < npv.high


def test_holm_steps_down_and_skips_tests_that_were_not_made():
    adjusted = holm(np.array([0.04, 0.01, np.nan, 0.03]))
    assert adjusted == pytest.approx([0.06, 0.03, np.nan, 0.06], nan_ok=True)


def test_ici_falls_outside_its_expected_range_only_when_risks_are_wrong():
    rng = np.random.default_rng(2)
    p = expit(rng.normal(-1, 1, 3000))
    y = rng.random(3000) < p
    right, wrong = one(y, p, Plan()), one(y, p**0.8, Plan())
    assert 0 < right.if_calibrated["ici"].low < right.ici.value < right.if_calibrated["ici"].high
    assert wrong.ici.value > wrong.if_calibrated["ici"].high


@pytest.mark.parametrize(("rows", "decimals"), [(2, 0), (40, 1), (300, 9), (5, 9)])
def test_curves_for_many_outcomes_are_each_ones_curve(rows, decimals):
    rng = np.random.default_rng(rows)
    p, weights = (0.9 * rng.beta(9, 1, rows)).round(decimals) * 0.9, rng.choice([1, 3.5], rows)
    each = [tally(rng.random(rows) < p, p, weights) for _ in range(3)]
    _, together = smoother.curves(each[0], np.array([counts.events for counts in each]))
    assert together == pytest.approx(np.array([smoother.curve(counts)[1] for counts in each]))


def test_the_smoother_is_the_same_in_blocks(monkeypatch):
    rng = np.random.default_rng(0)
    counts = tally(rng.random(500) < 0.3, rng.beta(1, 4, 500))
    whole = np.array(smoother.smooth(counts))
    monkeypatch.setattr(smoother, "_IN_CACHE", 37)
    assert np.array(smoother.smooth(counts)) == pytest.approx(whole, rel=1e-10)
