"""The measures of time to an event against R's survival, riskRegression and cmprsk."""

import json

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.metrics.estimate import Z95
from bedside.metrics.survival import (
    accuracy,
    calibration,
    concordance,
    curves,
    decisions,
    group_tests,
)
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.risk_sets import risk_sets

both_files = pytest.mark.parametrize("name", ["gbsg", "mgus2"])
both_models = pytest.mark.parametrize("model", ["p_full", "p_small"])


def close(expected, tolerance=1e-8):
    return pytest.approx(expected, abs=tolerance, rel=0)


def reference(shared, name):
    return json.loads((shared / "reference/survival" / f"{name}.json").read_text())


def read(path):
    frame = pl.read_csv(path, infer_schema_length=None)
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    return columns, risk_sets(columns["time"], columns["status"])


def predictions(shared, name):
    columns, sets = read(shared / "reference/survival" / f"{name}_predictions.csv")
    return columns, sets, reference(shared, f"{name}_predictions")


def with_error(found):
    return [found.value, found.standard_error()]


@both_files
def test_observed_risk_and_censoring_weights(shared, name):
    _, sets, r = predictions(shared, name)
    observed = curves.observed_risk(sets, r["horizon"])
    assert with_error(observed) == close([r["observed"]["risk"], r["observed"]["se"]])
    known = known_outcomes(sets, r["horizon"])
    assert known.censoring_weights[:20] == close(r["censoring"]["weights_first_20"])
    null = r["null_model"]
    assert with_error(accuracy.null_brier(known)) == close([null["brier"], null["brier_se"]])
    curve, at = curves.incidence_curve(sets), sets.passed(r["horizon"]) - 1
    estimate = curves.risk_estimate(observed)
    assert [curve.low[at], curve.high[at]] == close([estimate.low, estimate.high])


@both_files
@both_models
def test_measures_at_the_horizon(shared, name, model):
    columns, sets, r = predictions(shared, name)
    risks, horizon, expected = columns[model], r["horizon"], r["models"][model]
    known = known_outcomes(sets, horizon)
    measures = {"auc": accuracy.auc, "brier": accuracy.brier, "ipa": accuracy.scaled_brier}
    for key, measure in measures.items():
        score = expected["score"]
        assert with_error(measure(known, risks)) == close([score[key], score[f"{key}_se"]])
    ratio = accuracy.observed_over_expected(curves.observed_risk(sets, horizon), risks).estimate()
    assert ratio.value == close(expected["observed_over_expected"])
    assert [ratio.low, ratio.high] == close(expected["observed_over_expected_ci95"])

    indices = {"harrell_c": concordance.harrell_c, "uno_c": concordance.uno_c}
    if sets.has_competing:
        assert concordance.uno_c(sets, risks, horizon).value == close(expected["wolbers_c_ipcw"])
        indices = {"wolbers_c": concordance.harrell_c}
    for key, index in indices.items():
        assert with_error(index(sets, risks, horizon)) == close(
            [expected[key]["c"], expected[key]["se"]]
        )


@both_files
@both_models
def test_measures_where_events_and_censorings_fall_on_the_horizon(shared, name, model):
    columns, sets, _ = predictions(shared, name)
    r = reference(shared, "tied_horizon")[name]
    risks, horizon, known = columns[model], r["horizon"], known_outcomes(sets, r["horizon"])
    auc, brier = accuracy.auc(known, risks), accuracy.brier(known, risks)
    harrell = concordance.harrell_c(sets, risks, horizon).value
    found = {
        "auc": auc.value,
        "auc_se": auc.standard_error(),
        "brier": brier.value,
        "brier_se": brier.standard_error(),
        "ipa": accuracy.scaled_brier(known, risks).value,
        "harrell_c": harrell,
        "wolbers_c": harrell,
        "uno_c": concordance.uno_c(sets, risks, horizon).value,
    }
    assert {key: found[key] for key in r["models"][model]} == close(r["models"][model])
    assert curves.observed_risk(sets, horizon).value == close(r["observed_risk"])


@both_files
def test_paired_differences(shared, name):
    columns, sets, r = predictions(shared, name)
    known = known_outcomes(sets, r["horizon"])
    for key, measure in {"auc": accuracy.auc, "brier": accuracy.brier}.items():
        change = measure(known, columns["p_small"]).minus(measure(known, columns["p_full"]))
        contrast = r["contrasts"][key][-1]
        assert with_error(change) == close([contrast["difference"], contrast["se"]])


@both_files
@both_models
def test_net_benefit(shared, name, model):
    columns, sets, r = predictions(shared, name)
    table, risks, horizon = r["models"][model]["net_benefit"], columns[model], r["horizon"]
    curve = decisions.net_benefits(sets, risks, horizon, np.array(table["threshold"]))
    each = [decisions.net_benefit(sets, risks, horizon, t).value for t in table["threshold"]]
    np.testing.assert_allclose(curve, each, atol=1e-12)
    reported = (np.array(table["positives_followed_to_horizon"]) > 0) | ~np.isnan(curve)
    assert curve[reported] == close(np.array(table["model"])[reported])


def test_kaplan_meier(shared):
    _, sets = read(shared / "data/survival/gbsg.csv")
    r = reference(shared, "curves_and_tests")["kaplan_meier_gbsg"]
    curve, at = curves.incidence_curve(sets), [sets.passed(time) - 1 for time in r["times"]]
    assert 1 - curve.at(np.array(r["times"])) == close(r["survival"])
    assert 1 - curve.high[at] == close(r["log_log_lower"])
    assert 1 - curve.low[at] == close(r["log_log_upper"])
    assert sets.rows_at_risk(np.array(r["times"])).tolist() == r["at_risk"]


@pytest.mark.parametrize("name", ["gbsg", "rotterdam", "mgus2", "pbc"])
def test_median_follow_up(shared, name):
    r = reference(shared, "curves_and_tests")["follow_up"][name]
    found = curves.median_follow_up(read(shared / f"data/survival/{name}.csv")[1])
    assert [found.value, found.low, found.high] == [r["median"], *r["median_ci95"]]


@pytest.mark.parametrize("column", ["hormon", "grade"])
def test_log_rank(shared, column):
    columns, sets = read(shared / "data/survival/gbsg.csv")
    r = reference(shared, "curves_and_tests")["log_rank"][f"gbsg_{column}"]
    found = group_tests.log_rank(sets, np.unique(columns[column], return_inverse=True)[1])
    assert [found.statistic, found.df, found.p] == close([r["chisq"], r["df"], r["p"]])


@pytest.mark.parametrize(("name", "column"), [("mgus2", "sex"), ("pbc", "edema")])
def test_gray(shared, name, column):
    columns, sets = read(shared / f"data/survival/{name}.csv")
    r = reference(shared, "curves_and_tests")["gray"][f"{name}_{column}"]
    groups = np.unique(columns[column], return_inverse=True)[1]
    swapped = sets.with_status(np.array([0, 2, 1])[sets.status])
    found = [group_tests.gray(cause, groups).statistic for cause in (sets, swapped)]
    assert found == close(r["statistic"])


@both_files
@both_models
def test_calibration(shared, name, model):
    columns, sets, r = predictions(shared, name)
    expected = r["models"][model]
    line = expected["calibration_slope"]
    slope = calibration.calibration_slope(sets, columns[model], r["horizon"])
    assert with_error(slope) == close([line["slope"], line["se"]], 1e-6)
    curve = calibration.calibration_curve(sets, columns[model], r["horizon"])
    for key in ("ici", "e50", "e90", "emax"):
        gap = expected["spline_calibration"]["censored_at_horizon"][key]
        assert getattr(curve, key).value == close(gap, 1e-6)


def evaluated(shared, name, horizon):
    path = shared / "reference/survival" / f"{name}_predictions.csv"
    return bedside.evaluate(path, time="time", horizon=horizon, positive=1).to_dict()


def with_margin(found):
    return [found["value"], (found["high"] - found["low"]) / (2 * Z95)]


@both_files
def test_the_results_have_r_s_values_under_their_keys(shared, name):
    r = reference(shared, f"{name}_predictions")
    found = evaluated(shared, name, r["horizon"])
    assert (found["outcome"]["kind"], found["horizon"]) == ("time-to-event", r["horizon"])
    assert found["observed"]["value"] == close(r["observed"]["risk"])
    for model, expected in r["models"].items():
        own, score = found["models"][model], expected["score"]
        for key, theirs in {"auc": "auc", "brier": "brier", "scaled_brier": "ipa"}.items():
            assert with_margin(own[key]) == close([score[theirs], score[f"{theirs}_se"]])
        c = expected["wolbers_c" if name == "mgus2" else "harrell_c"]
        assert with_margin(own["harrell_c"]) == close([c["c"], c["se"]])
        assert own["observed_over_expected"]["value"] == close(expected["observed_over_expected"])
        assert own["slope"]["value"] == close(expected["calibration_slope"]["slope"], 1e-6)
        ici = expected["spline_calibration"]["censored_at_horizon"]["ici"]
        assert own["ici"]["value"] == close(ici, 1e-6)
    pair, contrast = found["comparisons"][0], r["contrasts"]["auc"][0]
    assert [-pair["auc_difference"]["value"], pair["p"]] == close(
        [contrast["difference"], contrast["p"]]
    )


@both_files
def test_the_results_at_a_tied_horizon(shared, name):
    r = reference(shared, "tied_horizon")[name]
    found = evaluated(shared, name, r["horizon"])
    assert found["observed"]["value"] == close(r["observed_risk"])
    for model, expected in r["models"].items():
        own = found["models"][model] | {"ipa": found["models"][model]["scaled_brier"]}
        for key, value in expected.items():
            assert with_margin(own[key.removesuffix("_se")])[key.endswith("_se")] == close(value)
