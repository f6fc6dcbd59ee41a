"""Continuous and ordinal outcomes, from a table to a prediction."""

import json

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.commands import simulated_patients

AMOUNT = {"outcome": "nights", "kind": "continuous"}
LEVELS = {"outcome": "disability", "order": simulated_patients.DISABILITY}
both = pytest.mark.parametrize(
    ("reading", "plain", "score", "chance"),
    [(AMOUNT, "linear", "r2", 0), (LEVELS, "ordinal", "c", 0.5)],
    ids=["continuous", "ordinal"],
)


@pytest.fixture(scope="module")
def strokes(tmp_path_factory):
    table = pl.read_csv(simulated_patients.strokes(tmp_path_factory.mktemp("strokes")))
    return table.with_columns(unit=pl.col("id") % 3, person=pl.col("id") // 2)


@pytest.fixture(scope="module")
def graded(strokes):
    return bedside.fit(strokes[:300], features="age,nihss", model="ordinal", holdout=0.3, **LEVELS)


def reference(shared, name):
    return json.loads((shared / f"reference/modelling/{name}.json").read_text())


def test_a_linear_model_agrees_with_rms_from_file_to_interval(shared):
    expected = reference(shared, "pima_linear")
    train, test = (shared / f"data/clinical/pima_{name}.csv" for name in ("train", "test"))
    formula = "rcs(age,3) + bmi + bp + ped"
    result = bedside.fit(train, outcome="glu", kind="continuous", formula=formula, test=test)
    terms = result.equation.terms
    assert [term.coefficient.value for term in terms] == pytest.approx(expected["coefficients"])
    assert [term.standard_error for term in terms] == pytest.approx(expected["se"])
    tested = expected["test"] | {"calibration_in_the_large": expected["test"]["in_the_large"]}
    for key in ("r2", "rmse", "mae", "slope", "calibration_in_the_large"):
        assert getattr(result.models["linear"], key).value == pytest.approx(tested[key])
    first = result.model.predict(test).table[:5]
    for ours, theirs in {"": "", "_low": "_lower", "_high": "_upper"}.items():
        values = first[f"prediction{ours}"].to_list()
        assert values == pytest.approx(tested[f"prediction{theirs}_first_5"])


def test_proportional_odds_agrees_with_rms_from_file_to_c_index(shared):
    expected, file = reference(shared, "asah_ordinal"), shared / "data/clinical/asah.csv"
    reading = {"outcome": "gos6", "kind": "ordinal"}
    features = "age,wfns,s100b,gender"
    result = bedside.fit(file, features=features, model="ordinal", folds=2, repeats=1, **reading)
    errors = sorted(term.standard_error for term in result.equation.terms)
    assert errors == pytest.approx(sorted(expected["se"]))
    assert [term.term for term in result.equation.terms[:3]] == expected["terms"][:3]
    added = result.model.predict(file).table
    risks = added.select(f"risk_{level}" for level in expected["levels"]).to_numpy()
    assert risks[:10] == pytest.approx(np.array(expected["probability_first_10"]))
    judged = bedside.evaluate(added, **reading).models["risk"]
    assert judged.c.value == pytest.approx(expected["c"])
    highest = bedside.evaluate(added.select("risk_5", top=pl.col("gos6") == "5"), outcome="top")
    assert judged.cuts["5"].slope.value == pytest.approx(highest.models["risk_5"].slope.value)


@both
@pytest.mark.parametrize(
    "scheme",
    [{"site": "unit"}, {"patient": "person", "folds": 3, "repeats": 1}, {"bootstrap": 20}],
    ids=lambda scheme: next(iter(scheme)),
)
def test_each_scheme_finds_the_signal(strokes, reading, plain, score, chance, scheme):
    result = bedside.fit(strokes[:300], features="age,nihss", model=plain, **reading, **scheme)
    assert getattr(result.performance, score).low > chance
    assert len(result.sites) == 3 * ("site" in scheme)
    assert (score in result.optimism) == ("bootstrap" in scheme)


@both
def test_a_curve_has_the_kinds_own_measures(strokes, reading, plain, score, chance):
    result = bedside.curve(strokes, features="age,nihss", model=plain, repeats=5, **reading)
    recorded = json.loads(result.to_json())["models"][plain]
    assert recorded["points"][-1][score]["low"] > chance
    assert f"{score}_gain" in recorded and "auc_gain" not in recorded
    assert score in result.tables["curve"].columns and "AUC" not in str(result)


def test_a_curve_is_measured_with_the_weights(strokes):
    table = strokes.select("age", "nihss", y=pl.col("disability") == "severe", w=pl.col("unit") + 1)
    options = {"outcome": "y", "model": "logistic", "weights": "w", "test": table[600:]}
    last = bedside.curve(table[:600], repeats=2, **options).models["logistic"].points[-1]
    whole = bedside.fit(table[:600], **options)
    assert last.auc.value == pytest.approx(whole.performance.auc.value)
    assert last.brier.value == pytest.approx(whole.performance.brier.value)
    assert "before weighting" in str(whole)


def test_profile_groups_by_quarter_or_by_level(strokes):
    leaky = strokes.with_columns(cost=pl.col("nights") ** 2)
    found = bedside.profile(leaky, **AMOUNT)
    low = strokes["nights"].quantile(0.25, "lower")
    assert found.table1.groups[0] == f"up to {low:g}" and len(found.table1.groups) == 4
    assert found.table1.sizes[1] == (strokes["nights"] <= low).sum()
    assert [each.columns for each in found.concerns if each.kind == "leak"] == [("cost",)]
    assert bedside.profile(strokes, **LEVELS).table1.groups == LEVELS["order"]


def test_the_ends_of_an_interval_are_found_however_they_are_spelt():
    columns = {"nights": [1, 5, 9, 4], "Stay": [2, 4, 5, 4], "stay low": 1.5, "Stay.High": 8}
    found = bedside.evaluate(pl.DataFrame(columns), **AMOUNT).models
    assert {name: model.coverage.value for name, model in found.items()} == {"Stay": 0.5}


def test_an_intercept_is_named_after_its_level(graded):
    cuts = [f"y>={level}" for level in LEVELS["order"][1:]]
    assert graded.tables["odds_ratios"]["term"].to_list()[:3] == cuts


def test_a_reason_is_the_change_in_the_odds_of_a_higher_level(graded):
    slope = next(term.coefficient.value for term in graded.equation.terms if term.term == "nihss")
    rows = [{"age": 70, "nihss": 0}, {"age": 70, "nihss": 20}]
    low, high = graded.model.contributions(rows)["nihss"]
    assert high - low == pytest.approx(20 * slope)


def test_a_level_that_no_new_patient_has_keeps_its_risk(strokes, graded):
    added = graded.model.predict(strokes[300:].filter(pl.col("disability") != "mild")).table
    assert bedside.evaluate(added, **LEVELS).outcome.labels == LEVELS["order"]


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("fit", {"outcome": "nights"}, "--kind continuous"),
        ("evaluate", {"outcome": "nights"}, "--kind continuous"),
        ("profile", {"outcome": "nights"}, "--kind continuous"),
        ("fit", {"outcome": "nights", "kind": "ordinal"}, "--kind continuous"),
        ("fit", {"outcome": "disability", "kind": "ordinal"}, "--order"),
        ("fit", LEVELS | {"order": "mild,moderate,severe"}, '"no symptoms" is not among'),
        ("fit", LEVELS | {"order": "no symptoms,mild,Mild,moderate,severe"}, "more than once"),
        ("fit", LEVELS | {"kind": "continuous"}, "different kinds"),
        ("fit", AMOUNT | {"thresholds": 0.2}, "--thresholds has no meaning"),
        ("calibrate", AMOUNT, "is continuous"),
        ("calibrate", LEVELS, "is ordinal"),
    ],
)
def test_refusals_name_the_remedy(strokes, command, options, message):
    with pytest.raises(bedside.InputError, match=message):
        getattr(bedside, command)(strokes, **options)
