"""Sampling weights: R's survey, repeated rows, and the bootstrap."""

import json
import math

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from bedside.metrics import linearised
from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import Z95, Estimate

QUICK = Plan(thresholds=(0.2,), prevalence=0.05, simulate=False)


def sample(rows, seed=0):
    """Two models on a sample whose weights depend on the outcome and on the risk."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(-0.5, 1.2, rows)
    y = rng.random(rows) < expit(truth)
    scores = {"p": expit(1.3 * truth - 0.6), "q": expit(truth + rng.normal(-1, 1, rows)).round(2)}
    scores["q"] = scores["q"].clip(0.01, 0.99)
    return y, scores, np.where(y, 1, 3) * np.where(truth > 0, 1, 2) * rng.lognormal(0, 0.4, rows)


def estimates(found):
    records = {"pair": found.comparisons[0]}
    for name, model in found.models.items():
        records |= {name: model, f"{name} cut": model.thresholds[0], f"{name} best": model.youden}
        records |= {f"{name} group {k}": group for k, group in enumerate(model.deciles)}
    return {
        (record, name): value
        for record, fields in records.items()
        for name, value in vars(fields).items()
        if isinstance(value, Estimate)
    }


def ends(found):
    return np.array([list(vars(estimate).values()) for estimate in estimates(found).values()])


def error(estimate):
    return (estimate.high - estimate.low) / 2 / Z95


def test_agreement_with_r_survey(shared):
    folder = shared / "reference"
    frame = pl.read_csv(folder / "risk" / "pima_predictions.csv")
    weights = pl.read_csv(folder / "modelling" / "pima_test_weights.csv")["weight"].to_numpy()
    reference = json.loads((folder / "modelling" / "pima_weighted.json").read_text())
    y = frame["y"].to_numpy() == 1
    for name, r in reference["models"].items():
        model = assess(y, {name: frame[name].to_numpy()}, QUICK, weights=weights).models[name]
        ratio = model.observed_over_expected
        found = {
            "auc": model.auc.value,
            "brier": model.brier.value,
            "brier_se": error(model.brier),
            "scaled_brier": model.scaled_brier.value,
            "observed_over_expected": ratio.value,
            "observed_over_expected_se": ratio.value * math.log(ratio.high / ratio.value) / Z95,
            "calibration_slope": model.slope.value,
            "calibration_slope_se": error(model.slope),
        }
        assert found == pytest.approx(r, abs=1e-6)
        assert model.event_rate == pytest.approx(reference["weighted_event_rate"])
        assert (model.n, model.events) == (y.size, y.sum())


def test_a_whole_weight_is_that_many_rows():
    y, scores, _ = sample(300)
    copies = np.random.default_rng(1).integers(0, 4, 300)
    rows = np.repeat(np.arange(300), copies)
    weighted = assess(y, scores, QUICK, weights=copies * 0.1)
    repeated = assess(y[rows], {name: p[rows] for name, p in scores.items()}, QUICK)
    assert ends(weighted)[:, 0] == pytest.approx(ends(repeated)[:, 0], nan_ok=True)
    ours, theirs = weighted.models["p"], repeated.models["p"]
    assert ours.smooth.observed == pytest.approx(theirs.smooth.observed)
    assert ours.decision.net_benefit == pytest.approx(theirs.decision.net_benefit)
    assert ours.histogram.events / copies.astype(bool).sum() == pytest.approx(
        theirs.histogram.events / rows.size
    )
    assert (ours.n, ours.events) == (300, y.sum())
    assert error(ours.brier) > 1.3 * error(theirs.brier)


@pytest.mark.parametrize("bootstrap", [0, 40])
def test_the_scale_of_the_weights_changes_nothing(bootstrap):
    y, scores, weights = sample(200)
    plan = Plan(thresholds=(0.2,), bootstrap=bootstrap)
    small, large = (ends(assess(y, scores, plan, weights=weights * c)) for c in (1e-7, 3e5))
    assert small == pytest.approx(large, nan_ok=True)


def test_a_negligible_weight_is_as_good_as_none():
    y, scores, weights = sample(200)
    highest = np.arange(200) == scores["p"].argmax()
    faint, absent = (
        assess(y, scores, QUICK, weights=np.where(highest, w, weights)).models["p"]
        for w in (1e-30, 0)
    )
    for name in ("auc", "average_precision", "slope"):
        assert getattr(faint, name).value == pytest.approx(getattr(absent, name).value)


def test_equal_weights_give_the_unweighted_values_but_no_hosmer_lemeshow():
    y, scores, _ = sample(300)
    plain, equal = assess(y, scores, QUICK), assess(y, scores, QUICK, weights=np.full(300, 7.0))
    for key, estimate in estimates(plain).items():
        if key[1] not in ("slope", "calibration_in_the_large", "intercept_with_slope"):
            assert vars(estimates(equal)[key]) == pytest.approx(vars(estimate), nan_ok=True), key
    assert math.isnan(equal.models["p"].hosmer_lemeshow_c.p)


def test_sandwich_intervals_agree_with_the_bootstrap():
    y, scores, weights = sample(4000)
    plan = Plan(thresholds=(0.2,), prevalence=0.05, bootstrap=500)
    formula, resampled = (assess(y, scores, p, weights=weights) for p in (QUICK, plan))
    drawn = estimates(resampled)
    for key, estimate in estimates(formula).items():
        if not math.isnan(estimate.low):
            assert drawn[key] != estimate
            assert error(drawn[key]) == pytest.approx(error(estimate), rel=0.2), key
    for band in ("smooth", "decision"):
        ours, theirs = (getattr(found.models["p"], band) for found in (formula, resampled))
        # At the very lowest risk, half of the replicates' curves are cut off at 0.
        widths = [(curve.high - curve.low)[1:50] for curve in (ours, theirs)]
        assert widths[0] == pytest.approx(widths[1], rel=0.3)


def test_copies_of_a_weighted_patient_add_no_precision():
    y, scores, weights = sample(300)
    plan, rows = Plan(bootstrap=100), np.tile(np.arange(300), 3)
    once = assess(y, {"p": scores["p"]}, plan, weights=weights).models["p"]
    thrice = assess(y[rows], {"p": scores["p"][rows]}, plan, rows, weights[rows]).models["p"]
    for name in ("auc", "brier", "slope", "average_precision"):
        assert vars(getattr(thrice, name)) == pytest.approx(vars(getattr(once, name)))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["auc", "brier", "slope", "calibration_in_the_large"])
def test_influence_is_the_derivative_by_a_rows_weight(name, weighted):
    y, scores, weights = sample(300)
    risks, measure = np.r_[0, scores["q"][1:]], getattr(linearised, name)
    given, weights = (weights, weights) if weighted else (None, np.ones(300))
    found = measure(y, risks, given)
    expected = getattr(assess(y, {"q": risks}, QUICK, weights=given).models["q"], name)
    assert vars(found.estimate()) == pytest.approx(vars(expected), abs=2e-4)
    for row in range(5):
        heavier = weights * (1 + 1e-4 * (np.arange(300) == row))
        change = (measure(y, risks, heavier).value - found.value) / 1e-4
        assert change == pytest.approx(found.influence[row], abs=1e-6)
