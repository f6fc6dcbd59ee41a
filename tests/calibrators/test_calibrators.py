import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.utils import estimator_checks

from bedside.calibrators.names import CALIBRATORS, as_model, calibrator
from bedside.fitted.features import Features

every_calibrator = pytest.mark.parametrize("name", CALIBRATORS)
GRID = np.linspace(0, 1, 101)


@estimator_checks.parametrize_with_checks([calibrator(name) for name in CALIBRATORS])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_complex_data,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_estimators_empty_data_messages,
        estimator_checks.check_estimators_nan_inf,
        estimator_checks.check_n_features_in,
        estimator_checks.check_requires_y_none,
    ],
)
def test_the_checks_that_scikit_learn_skips_because_a_vector_is_accepted(check):
    check("SmoothCalibrator", calibrator("smooth"))


def sample(rows=300):
    rng = np.random.default_rng(0)
    risks = rng.uniform(0.01, 0.99, rows).round(2)
    return risks, (rng.random(rows) < risks**2).astype(int)


def weighted_cases(scores):
    rows = st.lists(st.tuples(scores, st.booleans(), st.integers(1, 3)), min_size=2, max_size=25)
    return rows.filter(lambda found: len({row[1] for row in found}) == 2)


@every_calibrator
@given(weighted_cases(st.floats(0, 1)) | weighted_cases(st.floats(-1e6, 1e6)))
def test_within_bounds_rising_and_weights_are_copies(name, cases):
    scores, y, weights = map(np.array, zip(*cases, strict=True))
    asked = np.sort(np.r_[scores, GRID, np.linspace(scores.min() - 1, scores.max() + 1, 50)])
    risks = calibrator(name).fit(scores, y, weights).predict(asked)
    assert np.all((risks >= 0) & (risks <= 1))
    assert np.all(np.diff(risks) >= -1e-12)
    copied = calibrator(name).fit(scores.repeat(weights), y.repeat(weights))
    assert copied.predict(asked) == pytest.approx(risks, abs=1e-9)


@every_calibrator
def test_constant_scores_give_the_event_rate(name):
    assert calibrator(name).fit([0.7] * 4, [0, 0, 0, 1]).predict([0.7]) == pytest.approx([0.25])


@pytest.mark.parametrize("name", sorted(CALIBRATORS.keys() - {"intercept"}))
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_margins_unit_does_not_matter(name, unit):
    risks, y = sample()
    plain, scaled = (
        calibrator(name, "margin").fit(logit(risks) * factor, y).predict(logit(risks) * factor)
        for factor in (1, unit)
    )
    assert scaled == pytest.approx(plain, abs=1e-8)


def slow_sigmoid(z, y):
    targets = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / (len(y) - y.sum() + 2))
    best = minimize(
        lambda v: np.sum(np.logaddexp(0, v[0] + v[1] * z) - targets * (v[0] + v[1] * z)), [0, 1]
    )
    return lambda asked: expit(best.x[0] + best.x[1] * asked)


def slow_steps(z, y):
    fitted = IsotonicRegression().fit_transform(z, y).round(12)
    steps = [fitted == level for level in np.unique(fitted)]
    return np.array([(np.median(z[step]), y[step].sum(), step.sum()) for step in steps]).T


def slow_cubic(knots, values, asked):
    return PchipInterpolator(knots, values)(np.clip(asked, knots[0], knots[-1]))


def test_platt_isotonic_and_sir_match_slow_versions():
    risks, y = sample()
    knots, events, counts = slow_steps(risks, y)
    expected = {
        "platt": slow_sigmoid(risks, y)(GRID),
        "isotonic": IsotonicRegression(out_of_bounds="clip").fit(risks, y).predict(GRID),
        "sir": slow_cubic(knots, events / counts, GRID),
    }
    for name, curve in expected.items():
        assert calibrator(name).fit(risks, y).predict(GRID) == pytest.approx(curve, abs=1e-6)


def test_smooth_matches_its_definition():
    risks, y = sample()
    z, asked = logit(risks), logit(GRID[1:-1])
    knots, events, counts = slow_steps(z, y)
    values = (
        IsotonicRegression().fit(knots, (events + 0.5) / (counts + 1), counts + 1).predict(knots)
    )
    sigmoid = slow_sigmoid(np.arcsinh(z / 2), y)(np.arcsinh(asked / 2))
    share = y.sum() / (y.sum() + 100)
    expected = share * slow_cubic(knots, values, asked) + (1 - share) * sigmoid
    found = calibrator("smooth").fit(risks, y).predict(GRID[1:-1])
    assert found == pytest.approx(expected, abs=1e-6)


def test_intercept_and_slope_match_r():
    risks, y = np.arange(1, 9) / 10, [0, 0, 1, 0, 0, 1, 1, 1]
    for name, intercept, slope in (("intercept", 0.2556, 1), ("logistic", 0.4297, 1.8420)):
        found = logit(calibrator(name).fit(risks, y).predict(risks))
        assert found == pytest.approx(intercept + slope * logit(risks), abs=2e-4)


@pytest.mark.parametrize("name", ["smooth", "platt", "logistic"])
def test_separated_scores_do_not_give_certainty(name):
    risks = calibrator(name).fit([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1]).predict([0.1, 0.9])
    assert 0.01 < risks[0] < 0.5 < risks[1] < 0.99


@every_calibrator
def test_a_missing_score_gives_a_missing_risk(name):
    risks, y = sample()
    fitted = calibrator(name).fit(risks, y)
    found = as_model(fitted.formulas_[0], "p", risks).risks(
        Features(("p",), np.array([[0.3], [np.nan]]))
    )
    assert found[0] == fitted.predict([0.3])[0]
    assert np.isnan(found[1])


@pytest.mark.parametrize(
    ("scores", "y", "message"),
    [
        ([0.1, np.nan], [0, 1], "NaN"),
        ([0.1, 0.2], [1, 1], "one class"),
        ([0.1, 0.2, 0.3], [0, 1, 2], "3 classes"),
        ([10, 20], [0, 1], "within"),
    ],
)
def test_bad_input_is_refused(scores, y, message):
    with pytest.raises(ValueError, match=message):
        calibrator("smooth", "risk").fit(scores, y)
