"""What `fit` says of its model is true of the model that it fitted."""

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.metrics.estimate import Estimate
from bedside.report.performance.calibration_words import faults, without_fault

QUICK = {"outcome": "y", "folds": 2, "repeats": 1}


def test_riley_counts_every_coefficient():
    rng = np.random.default_rng(0)
    data = pl.DataFrame({"a": rng.normal(size=200), "ward": rng.choice(list("pqrs"), 200)})
    data = data.with_columns(y=rng.integers(0, 2, 200))
    result = bedside.fit(data, model="splines", **QUICK)
    # A straight line for `a` and three wards would make four.
    assert result.sample_size.parameters > 4
    assert bedside.fit(data, model="logistic", **QUICK).sample_size.parameters == 4


@pytest.mark.parametrize("patient", [None, "person"])
def test_methods_name_firth_when_it_was_used(patient, monkeypatch):
    monkeypatch.setattr("bedside.validation.held_out_measures.PATIENT_REPLICATES", 20)
    x = np.linspace(-1, 1, 60)
    data = pl.DataFrame({"person": np.arange(60) // 2, "x": x, "y": (x > 0).astype(int)})
    result = bedside.fit(data, features="x", model="logistic", patient=patient, **QUICK)
    (methods,) = (each for each in result._document().sections if each.title == "Methods")
    assert "The model was Firth's logistic regression" in methods.blocks[0].text


@pytest.mark.parametrize(("high", "words"), [(0.81, "too extreme"), (-0.01, "in the wrong order")])
def test_risks_are_in_the_wrong_order_only_if_the_whole_interval_says_so(high, words):
    assert words in faults(Estimate(1, 0.9, 1.1), Estimate(-0.07, -0.94, high), 0.3, 0.3)


@pytest.mark.parametrize(("knots", "are_placed"), [("3", True), ("c(-1,0,1)", False)])
def test_methods_place_no_knots_that_were_stated(knots, are_placed):
    rng = np.random.default_rng(0)
    data = pl.DataFrame({"a": rng.normal(size=100), "y": rng.integers(0, 2, 100)})
    result = bedside.fit(data, formula=f"rcs(a,{knots})", **QUICK)
    (methods,) = (each for each in result._document().sections if each.title == "Methods")
    assert ("placed afresh" in methods.blocks[0].text) == are_placed


def test_no_fault_is_suspected_from_a_slope_that_says_nothing():
    assert "vary too little" in without_fault(Estimate(1, 0.9, 1.1), Estimate(-7, -25, 11))


def test_an_equation_before_a_calibrator_is_not_offered_as_the_model():
    rng = np.random.default_rng(0)
    data = pl.DataFrame({"a": rng.normal(size=100), "y": rng.integers(0, 2, 100)})
    result = bedside.fit(data, model="logistic", calibrator="platt", **QUICK)
    (section,) = (each for each in result._document().sections if "equation" in each.title)
    assert "before its calibrator" in section.blocks[0].text
    assert "spreadsheet" not in str(section)


def test_a_share_of_patients_is_not_called_a_share_of_rows(monkeypatch):
    monkeypatch.setattr("bedside.validation.held_out_measures.PATIENT_REPLICATES", 20)
    rng = np.random.default_rng(0)
    data = pl.DataFrame({"a": rng.normal(size=160), "y": rng.integers(0, 2, 160)})
    data = data.with_columns(person=np.arange(160).clip(60))
    result = bedside.fit(data, outcome="y", model="logistic", patient="person", holdout=0.25)
    assert "25% of the patients" in result._document().lead[0]


def test_a_repair_that_reverses_the_ranking_does_not_deny_it():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.1, 0.9, 100)
    data = pl.DataFrame({"risk": risk, "y": (rng.random(100) > risk).astype(int)})
    result = bedside.calibrate(data, method="logistic")
    assert result.before.auc.value < 0.5 < result.after.auc.value
    assert "No repair can improve" not in repr(result)
