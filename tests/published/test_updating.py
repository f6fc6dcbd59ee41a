import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import bedside
from bedside.commands.calibrate.updating import steps
from bedside.commands.calibrate.updating.regressions import REGRESSIONS, HazardUpdate
from bedside.commands.predict.calculator import patient_curve
from bedside.fitted.equations import linear_parts
from bedside.learners.continuous.linear import LeastSquares
from bedside.learners.ordinal.proportional_odds import ProportionalOdds
from bedside.outcomes.saved import read_model
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.targets import Target

LINE = {"x": 0.8, "group=b": 0.5, "group=a": 0}
FIVE_YEARS = {"baseline_survival": np.exp(-0.5), "horizon": "5y", "outcome": "status"}


def cohort(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    x, b = rng.normal(size=rows), rng.random(rows) < 0.5
    score = 0.8 * x + 0.5 * b
    onset, end = rng.exponential(10 / np.exp(score)), rng.uniform(2, 12, rows)
    latent = score + rng.logistic(size=rows)
    return pl.DataFrame(
        {
            "x": x,
            "group": np.where(b, "b", "a"),
            "years": np.minimum(onset, end),
            "status": (onset < end) * 1,
            "amount": latent,
            "grade": np.digitize(latent, [-1, 1]),
            "died": (latent > 1) * 1,
        }
    )


def coefficients(result):
    return [term.coefficient.value for term in result.equation.terms]


@pytest.mark.parametrize("key", ["full", "small", "shifted", "stretched", "first_50"])
def test_the_closed_test_is_rs(shared, defined, key):
    r = json.loads((shared / "reference/modelling/pima_updating.json").read_text())[key]
    path = defined(dict(zip(r["terms"], r["original"], strict=True)))
    data = shared / "data/clinical/pima_test.csv"
    found = bedside.calibrate(data, outcome="type", model_file=path, method="closed-test")
    test, chosen = found.closed_test, r["closed_test"]["chosen"]
    assert [row.statistic for row in test.tests] == pytest.approx(r["closed_test"]["chisq"])
    assert ([row.df for row in test.tests], test.chosen) == (r["closed_test"]["df"], chosen)
    estimates = {
        "original": [],
        "intercept": [found.update.intercept],
        "recalibration": [found.update.intercept, found.update.slope],
        "refit": [term.coefficient for term in found.equation.terms],
    }[chosen]
    if not estimates:
        assert coefficients(found) == r["original"]
        return
    assert [each.value for each in estimates] == pytest.approx(np.ravel(r[chosen]["coefficients"]))
    errors = [(each.high - each.value) / 1.959964 for each in estimates]
    assert errors == pytest.approx(np.ravel(r[chosen]["se"]), rel=1e-5)


def test_evaluating_a_model_is_evaluating_its_risks(defined):
    data = cohort().select("died", "x", "group")
    data = data.with_columns(own=expit(-1 + 0.8 * data["x"] + 0.5 * (data["group"] == "b")) * 100)
    path = defined(LINE | {"(intercept)": -1}, outcome="died")
    found = bedside.evaluate(data, model_file=path, predictions="own", percent=True)
    assert found.models["model"].brier.value == pytest.approx(found.models["own"].brier.value)
    assert found.to_dict()["options"]["model_file"] == "model.bedside"


def test_the_printed_equation_gives_the_saved_risks(defined):
    data, path = cohort(), defined(LINE | {"(intercept)": 1}, outcome="died")
    result = bedside.calibrate(data, model_file=path, method="logistic")
    assert result.equation.text in repr(result)
    again = defined.written(bedside.define(result.tables["coefficients"]))
    updated = defined.written(result)
    new, old = (bedside.predict(each, data).table["risk"].to_numpy() for each in (updated, again))
    assert new == pytest.approx(old)
    judged = bedside.evaluate(data, model_file=updated)
    assert judged.models["model"].slope.value == pytest.approx(1)
    assert "these very patients" in judged.warnings[0]


@pytest.mark.parametrize(
    ("outcome", "options", "terms", "plain"),
    [
        ("amount", {"kind": "continuous"}, {"(intercept)": 3}, LeastSquares),
        ("grade", {"kind": "ordinal", "order": "0,1,2"}, {"0|1": 0, "1|2": 1}, ProportionalOdds),
    ],
)
def test_a_refit_is_a_fit(defined, outcome, options, terms, plain):
    data, path = cohort(), defined(LINE | terms, outcome=outcome, **options)
    saved, X, y = read_model(path), np.c_[data["x"], data["group"] == "b"], data[outcome].to_numpy()
    regression = REGRESSIONS[saved.kind](linear_parts(saved.model.formula), Target(y))
    refit = linear_parts(steps.updated(steps.REFIT, regression, X).formula).lines[0]
    assert refit.weights[:, 0] == pytest.approx(plain().fit(X, y).coefficients_.values[-2:])
    tested = bedside.calibrate(data, model_file=path, method="closed-test")
    assert tested.closed_test.chosen == "intercept"
    assert bedside.predict(defined.written(tested), data).n == 300


def test_time_is_converted_between_units(defined):
    data, path = cohort(), defined(LINE, **FIVE_YEARS)
    data = data.with_columns(days=pl.col("years") * 365.25, time=pl.col("years") * 365.25)
    ways = {"time": "years"}, {"time": "days"}, {"time": "time", "horizon": 1826.25}
    found = [bedside.evaluate(data, model_file=path, **way).models["model"] for way in ways]
    assert np.ptp([model.brier.value for model in found]) < 1e-12
    with pytest.raises(bedside.InputError, match=r"1826\.25 if in days"):
        bedside.evaluate(data, model_file=path, time="time")
    with pytest.raises(bedside.InputError, match="only by 5 years"):
        bedside.evaluate(data, model_file=path, time="years", horizon=3)


def test_an_update_keeps_the_curve_where_it_can(defined):
    data, path = cohort(), defined(LINE, **FIVE_YEARS)
    line = bedside.calibrate(data, model_file=path, time="years", method="logistic")
    assert line.update.slope.value == pytest.approx(line.before.slope.value)
    model = bedside.load(defined.written(line))
    risks = model.predict(data, horizon="2y").table
    assert risks["risk_2y"].mean() == pytest.approx(
        ((data["years"] < 2) & (data["status"] == 1)).mean(), abs=0.01
    )
    assert patient_curve(model, {"x": 0, "group": "a"}).risks[0] == 0
    smooth = bedside.calibrate(data, model_file=defined.written(line)).model
    with pytest.raises(bedside.InputError, match="only by 5 years"):
        smooth.predict(data, horizon="2y")


def test_the_closed_test_of_hazards_keeps_a_true_model(defined):
    parts = linear_parts(read_model(defined(LINE, **FIVE_YEARS)).model.formula)

    def statistic(seed, faster=1):
        data = cohort(seed=seed)
        target = EventTimes(np.c_[data["years"] / faster, data["status"]], horizon=5.0)
        X = np.c_[data["x"], data["group"] == "b"]
        return steps.closed_test(HazardUpdate(parts, target), X)[1][0].statistic

    assert np.mean([statistic(seed) for seed in range(60)]) == pytest.approx(3, abs=0.8)
    assert statistic(0, faster=2) > 20


def test_terms_that_cannot_be_estimated_are_named(defined):
    data = cohort().with_columns(rare=(pl.col("died") == 0) & (pl.col("x") < -1.5), never=0)
    path = defined(LINE | {"(intercept)": -1, "rare": 0.2, "never": 0.7}, outcome="died")
    found = bedside.calibrate(data.cast({"rare": int}), model_file=path, method="refit")
    said = " ".join(found.warnings)
    assert 'cannot estimate "never"' in said and 'No finite coefficient fits "rare"' in said
    assert coefficients(found)[-1] == 0.7


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"method": "refit", "model_file": None}, "pass --model-file"),
        ({"method": "closed-test", "weights": "years"}, "equal weight"),
        ({"predictions": "x"}, "Leave out --predictions"),
        ({"outcome": "x"}, "one of the model's predictors"),
    ],
)
def test_what_cannot_be_updated_is_refused(defined, options, said):
    path = defined(LINE | {"(intercept)": -1}, outcome="died")
    with pytest.raises(bedside.InputError, match=said):
        bedside.calibrate(cohort(), **{"model_file": path} | options)


def test_the_constant_that_centres_a_cox_model_has_no_interval(defined):
    timed = {"outcome": "status", "time": "years", "horizon": 5}
    fitted = bedside.fit(cohort(), features=["x", "group"], model="cox", holdout=0.3, **timed)
    path = defined.written(fitted)
    updated = bedside.calibrate(cohort(seed=1), model_file=path, method="refit")
    centre, x, _ = updated.equation.terms
    assert centre.term == "(intercept)"
    assert np.isnan(centre.coefficient.low)
    assert x.coefficient.low < 0.8 < x.coefficient.high


def test_only_a_refit_makes_new_patients_part_of_the_training_range(defined):
    data = cohort()
    fitted = bedside.fit(
        data.filter(pl.col("x") > 0), outcome="died", features=["x"], model="logistic", holdout=0.3
    )
    path = defined.written(fitted)
    for method, outside in (("refit", {}), ("intercept", {"x": (data["x"] <= 0).sum()})):
        updated = bedside.calibrate(data, model_file=path, method=method)
        assert updated.model.predict(data).outside_range == outside
