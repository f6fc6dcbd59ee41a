"""Sampling weights, from the options of evaluate, calibrate and fit."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import bedside
from bedside import InputError

QUICK = {"outcome": "ill", "folds": 2, "repeats": 1}


@pytest.fixture(scope="module")
def population():
    rng = np.random.default_rng(0)
    marker = rng.normal(size=60_000)
    risk = expit(-3.5 + marker)
    return pl.DataFrame({"marker": marker, "true": risk, "ill": (rng.random(risk.size) < risk) * 1})


@pytest.fixture(scope="module")
def case_control(population):
    cases, others = population.filter(ill=1), population.filter(ill=0)
    controls = others.head(cases.height).with_columns(w=others.height / cases.height)
    return pl.concat([cases.with_columns(w=1.0), controls])


def test_a_case_control_sample_gives_its_populations_risks(population, case_control):
    rate, truth = population["ill"].mean(), population["true"].to_numpy()
    scored = case_control.with_columns(old=expit(case_control["marker"] * 2))
    new = population.with_columns(old=expit(population["marker"] * 2))
    found = []
    for how in ({"weights": "w"}, {"prevalence": rate}):
        fit = bedside.fit(scored, features="marker", model="logistic", **QUICK, **how)
        repair = bedside.calibrate(
            scored, outcome="ill", predictions="old", method="logistic", **how
        )
        for result, performance in ((fit, fit.performance), (repair, repair.after)):
            found.append(result.model.predict(new).table["risk"].to_numpy())
            assert np.abs(found[-1] - truth).mean() < 0.003
            assert not performance.observed_over_expected.excludes(1)
            assert "Weighted" in repr(result)
    assert found[0] == pytest.approx(found[2])


def test_the_commands_agree_with_rs_survey(shared):
    folder = shared / "reference" / "modelling"
    expected = json.loads((folder / "pima_weighted.json").read_text())
    weight = pl.read_csv(folder / "pima_test_weights.csv")["weight"]
    data = pl.read_csv(shared / "data" / "clinical" / "pima_test.csv").with_columns(weight)
    fit = bedside.fit(data, outcome="type", model="logistic", weights="weight", folds=2, repeats=1)
    assert "weight" not in fit.features
    terms = fit.equation.terms
    assert [t.coefficient.value for t in terms] == pytest.approx(expected["fit"]["coefficients"])
    assert [t.standard_error for t in terms] == pytest.approx(expected["fit"]["se"])
    risks = pl.read_csv(shared / "reference" / "risk" / "pima_predictions.csv")
    judged = bedside.evaluate(risks.insert_column(0, weight), weights="weight")
    assert "weight" not in judged.models
    for name, model in expected["models"].items():
        assert judged.models[name].auc.value == pytest.approx(model["auc"])


@pytest.mark.parametrize("command", [bedside.evaluate, bedside.calibrate, bedside.fit])
@pytest.mark.parametrize(("weight", "fault"), [(-1, "is -1"), (None, "is missing")])
def test_a_bad_weight_is_refused_with_its_line(case_control, tmp_path, command, weight, fault):
    data = case_control.select("true", "w", "ill")
    data[3, "w"] = weight
    data.write_csv(path := tmp_path / "sample.csv")
    with pytest.raises(InputError, match=f'line 5, column "w": the weight {fault}'):
        command(path, outcome="ill", weights="w")


def test_rows_of_weight_0_are_left_out_aloud(case_control):
    data = case_control.select("true", "w", "ill")
    data[[0, 1], "w"] = 0
    found, without = (bedside.evaluate(each, weights="w") for each in (data, data[2:]))
    assert "Left out 2 rows whose weight is 0." in found.warnings
    assert found.models["true"].auc == without.models["true"].auc


@pytest.mark.parametrize(("option", "name"), [("model", "knn"), ("select", "t-test")])
def test_what_cannot_take_weights_is_refused_by_name(case_control, option, name):
    with pytest.raises(InputError, match=f'--{option} "{name}" cannot take weights'):
        bedside.fit(case_control, weights="w", **QUICK, **{option: name})
