"""`calibrate` with follow-up."""

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.calibrators.horizon import horizon_calibration, log_hazard_line
from bedside.calibrators.names import CALIBRATORS, calibrator
from bedside.errors import InputError
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.risk_sets import risk_sets
from tests.survival.cohorts import reference, simulated


def repaired(shared, name, method):
    r, path = reference(shared, f"{name}_predictions"), shared / "reference/survival"
    path /= f"{name}_predictions.csv"
    options = {"time": "time", "horizon": r["horizon"], "positive": 1, "predictions": "p_full"}
    return bedside.calibrate(path, method=method, **options), r, path


@pytest.mark.parametrize("name", ["gbsg", "mgus2"])
def test_the_equation_has_r_s_slope_and_the_saved_repair_follows_it(shared, name, tmp_path):
    result, r, path = repaired(shared, name, "logistic")
    expected, line = r["models"]["p_full"], result.equation
    assert line.slope == pytest.approx(expected["calibration_slope"]["slope"], abs=1e-6)
    assert result.before.brier.value == pytest.approx(expected["score"]["brier"], abs=1e-8)
    assert result.after.auc.value == pytest.approx(expected["score"]["auc"], abs=1e-8)
    result.save(tmp_path)
    new = bedside.predict(tmp_path / "model.bedside", path).table
    hazards = np.exp(line.intercept) * (-np.log1p(-pl.read_csv(path)["p_full"])) ** line.slope
    np.testing.assert_allclose(new["risk"], -np.expm1(-hazards))
    assert new["risk"].mean() == pytest.approx(r["observed"]["risk"], rel=0.03)


def test_a_new_baseline_raises_risks_that_only_seem_too_high(shared):
    result, r, path = repaired(shared, "gbsg", "intercept")
    assert result.model.predict(path).table["risk"].mean() == pytest.approx(r["observed"]["risk"])


@pytest.mark.parametrize("method", CALIBRATORS)
@pytest.mark.parametrize("competing", [False, True])
def test_every_method_comes_near_the_true_risk(method, competing):
    _, y, truth = simulated(4000, competing=competing)
    wrong = 1 - (1 - truth) ** 3
    formula = horizon_calibration(method, "risk", wrong, risk_sets(*y.T), 1.0)
    assert np.abs(wrong - truth).mean() > 0.2
    assert np.abs(formula(wrong[:, None])[:, 0] - truth).mean() < 0.05


def test_losing_the_sickest_first_does_not_bias_the_smooth_repair():
    rng = np.random.default_rng(0)
    rate = np.exp(0.8 * rng.standard_normal(20_000))
    ends = rng.exponential(1 / np.array([0.7 * rate, 0.35 * rate]))
    truth, sets = -np.expm1(-0.35 * rate), risk_sets(ends.min(axis=0), ends.argmin(axis=0))
    found = horizon_calibration("smooth", "risk", truth, sets, 1.0)(truth[:, None])[:, 0]
    known = known_outcomes(sets, 1.0)
    pooled = calibrator("smooth").fit(truth, known.cases, known.censoring_weights).predict(truth)
    assert np.abs(found - truth).mean() < np.abs(pooled - truth).mean() / 2


def test_a_score_that_ranks_the_wrong_way_gets_one_risk():
    X, y, _ = simulated(300)
    formula = horizon_calibration("logistic", "margin", -X[:, 0], risk_sets(*y.T), 1.0)
    assert log_hazard_line(formula)[1] == 0


def test_a_linear_predictor_with_weights_and_patients():
    X, y, truth = simulated(400)
    rows = np.arange(400)
    frame = pl.DataFrame(
        {"lp": X[:, 0], "w": 1 + rows % 3, "id": rows // 2, "t": y[:, 0], "status": y[:, 1]}
    )
    options = {"time": "t", "weights": "w", "patient": "id", "method": "logistic"}
    result = bedside.calibrate(frame, horizon=1, thresholds=0.3, **options)
    assert np.abs(result.model.predict(frame).table["risk"].to_numpy() - truth).mean() < 0.05
    assert "x = [lp]" in result.to_html()
    assert {"time", "status", "before", "after"} < set(result.tables["out_of_fold"].columns)
    with pytest.raises(InputError, match="earlier --horizon"):
        bedside.calibrate(frame, horizon=y[:, 0].max() * 0.9999, **options)


def test_row_order_and_the_unit_of_time_change_no_fold():
    _, y, truth = simulated(300)
    frame = pl.DataFrame({"risk": truth, "time": np.ceil(20 * y[:, 0]), "status": y[:, 1]})
    other = frame.reverse().with_columns(pl.col("time") / 20)
    one, two = (bedside.calibrate(f, time="time", horizon=h) for f, h in ((frame, 20), (other, 1)))
    assert one.after.brier.value == pytest.approx(two.after.brier.value, abs=1e-10)
