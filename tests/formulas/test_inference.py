"""Tests, contrasts and added value, against R's rms and against slow, obvious versions."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import logit

import bedside
from bedside.commands.fit.report.document import document
from bedside.preparation.specification import Specification
from bedside.report.drawing import render

QUICK = {"folds": 2, "repeats": 1}
GUSTO = "rcs(age,4)*factor(sex, female) + rcs(sysbp,3) + factor(miloc, Anterior) + pmi"


def reference(shared, name):
    return json.loads((shared / f"reference/modelling/{name}.json").read_text())


def statistics(result):
    return {test.term: (test.df, test.statistic) for test in result.equation.tests}


def test_a_logistic_model_is_that_of_lrm(shared, gusto):
    expected = reference(shared, "gusto_interaction")
    found = bedside.fit(gusto, outcome="day30", formula=GUSTO, **QUICK)
    terms = found.equation.terms
    assert [t.coefficient.value for t in terms] == pytest.approx(expected["coefficients"])
    assert [t.standard_error for t in terms] == pytest.approx(expected["se"])
    assert found.equation.knots == {k: pytest.approx(v) for k, v in expected["knots"].items()}
    rows = [(row["df"], pytest.approx(row["chisq"])) for row in expected["anova_wald"]]
    assert statistics(found) == {
        "age": rows[0],
        "age (interactions)": rows[1],
        "age (nonlinear)": rows[2],
        "sex": rows[3],
        "sex (interactions)": rows[4],
        "sysbp": rows[5],
        "sysbp (nonlinear)": rows[6],
        "miloc": rows[7],
        "pmi": rows[8],
        "age:sex": rows[9],
        "age:sex (nonlinear)": rows[10],
        "(all nonlinear)": rows[12],
        "(all interactions)": rows[9],
        "(all terms)": rows[14],
    }
    test = bedside.fit(
        gusto, outcome="day30", formula=GUSTO, added="pulse", **QUICK
    ).added_value.test
    marker = expected["added_marker"]
    assert (test.statistic, test.p) == pytest.approx(
        (marker["likelihood_ratio_chisq"], marker["p"])
    )


def test_least_squares_has_the_f_tests_of_ols(shared):
    path, formula = shared / "data/clinical/pima_train.csv", "rcs(age,3) + bmi + bp + ped"
    found = bedside.fit(path, outcome="glu", kind="continuous", formula=formula, **QUICK)
    tests = [test for test in found.equation.tests if test.term != "(all nonlinear)"]
    expected = reference(shared, "pima_linear")["anova"][:-1]
    assert [(t.df, t.statistic, t.p) for t in tests] == [
        pytest.approx((row["df"], row["f"], row["p"])) for row in expected
    ]


def test_a_cox_model_is_that_of_cph(shared):
    """The values are from anova(), summary() and the likelihoods of cph in rms 8."""
    found = bedside.fit(
        shared / "data/survival/gbsg.csv",
        outcome="status",
        time="time",
        horizon=1825,
        formula="rcs(age,4)*hormon + log(nodes) + factor(grade) + sqrt(pgr)",
        added="pgr",
        **QUICK,
    )
    tests = statistics(found)
    assert tests["age (nonlinear)"] == pytest.approx((4, 23.58108130403))
    assert tests["hormon"] == pytest.approx((4, 14.00558012089))
    assert tests["(all terms)"] == pytest.approx((11, 151.86859773732))
    age = next(each for each in found.equation.contrasts if each.at == {"hormon": 1})
    assert (age.column, age.reference, age.value) == ("age", 46, 61)
    ratio = tuple(vars(age.hazard_ratio).values())
    assert ratio == pytest.approx((1.228720078135, 0.670396910048, 2.252028623318))
    assert found.added_value.test.statistic == pytest.approx(29.2850130134)


@pytest.fixture(scope="module")
def interacting(fit):
    return fit("rcs(age,3)*sex + log(crp)*age", added="crp", thresholds=[0.3, 0.5])


def log_odds(result, **patient):
    return logit(result.model.predict(result.equation.reference | patient).table["risk"][0])


def test_contrasts_and_curves_are_differences_between_two_predictions(interacting):
    assert {each.column for each in interacting.equation.contrasts} == {"age", "sex", "crp"}
    for each in interacting.equation.contrasts:
        high, low = (
            log_odds(interacting, **each.at, **{each.column: value})
            for value in (each.value, each.reference)
        )
        assert np.log(each.odds_ratio.value) == pytest.approx(high - low)
    drawn = [(each.column, each.modifier) for each in interacting.equation.curves]
    assert drawn == [("age", "sex"), ("age", "crp"), ("crp", "age")]
    by_sex = interacting.equation.curves[0]
    for sex, line in by_sex.lines.items():
        first = log_odds(interacting, age=by_sex.values[0], sex=sex)
        assert line[0, 0] == pytest.approx(first - log_odds(interacting))
    figure = next(f for f in document(interacting).figures() if f.name == "contrasts")
    assert b">female<" in render(figure, "svg")


def test_a_columns_contribution_includes_its_interactions(interacting, cohort):
    patient = {"age": 80.0, "sex": "male", "crp": 9.0}
    found = interacting.model.contributions(patient)["crp"][0]
    typical = log_odds(interacting, **patient | {"crp": cohort["crp"].median()})
    assert found == pytest.approx(log_odds(interacting, **patient) - typical)


def test_what_is_added_is_the_paired_difference_from_a_fit_without_it(interacting, fit):
    every = interacting.out_of_fold.pivot("model", index=["row", "outcome"], values="risk")
    smaller = fit("rcs(age,3)*sex").out_of_fold.filter(model="logistic")["risk"]
    assert every["without_added"].to_list() == pytest.approx(smaller.to_list())
    y, larger, smaller = (
        every["outcome"].to_numpy(),
        every["logistic"].to_numpy(),
        smaller.to_numpy(),
    )
    added = interacting.added_value
    assert added.test.df == 2
    assert added.brier_difference.value == pytest.approx(
        np.mean((larger - y) ** 2 - (smaller - y) ** 2)
    )
    gain = ((larger >= 0.3) * 1 - (smaller >= 0.3)) * np.where(y, 1, -3 / 7)
    change = added.net_benefit[0].difference
    assert change.value == pytest.approx(gain.mean())
    assert change.high - change.value == pytest.approx(1.96 * gain.std(ddof=1) / y.size**0.5, 1e-4)


@pytest.mark.parametrize(
    ("outcome", "options", "method", "measure"),
    [
        ("continuous", {"model": "ridge"}, "likelihood ratio", "r2"),
        ("ordinal", {}, "likelihood ratio", "c"),
        ("multiclass", {"model": "logistic"}, "likelihood ratio", "auc"),
        ("binary", {"weights": "stage"}, "Wald", "auc"),
        ("binary", {"imputations": 3}, "Wald", "auc"),
    ],
)
def test_every_kind_finds_what_a_real_marker_adds(fit, outcome, options, method, measure):
    result = fit("rcs(age,3) + Hb (g/dL) + log(crp)", outcome, added="crp", **options)
    added = result.added_value
    assert (added.test.method, added.test.df) == (method, 2 if outcome == "multiclass" else 1)
    assert added.test.p < 0.001
    assert getattr(added, f"{measure}_difference").value > 0
    assert bool(added.net_benefit) == (outcome == "binary")
    assert 'What "crp" adds' in [section.title for section in document(result).sections]


def test_knots_are_placed_by_each_training_set_alone(fit, cohort, monkeypatch):
    seen, encoding = [], Specification.encoding

    def watched(self, features, weights=None):
        made = encoding(self, features, weights)
        seen.append((features.values[:, 0], made.terms[1].knots))
        return made

    monkeypatch.setattr(Specification, "encoding", watched)
    fit("rcs(age,3)")
    training = [(ages, knots) for ages, knots in seen if ages.size < len(cohort)]
    assert len({knots for _, knots in training}) == 2
    for ages, knots in training:
        assert knots == pytest.approx(np.quantile(ages, [0.1, 0.5, 0.9]))


def test_a_stratum_can_change_a_predictors_ratio(fit):
    result = fit("age*sex", "time-to-event", strata="sex")
    assert [term.term for term in result.equation.terms] in (
        ["age", f"age:sex = {level}"] for level in ("female", "male")
    )
    assert {each.stratum for each in result.hazard_equation.baselines} > {
        "sex = female",
        "sex = male",
    }
    assert not any("cannot estimate" in text for text in result.warnings)


def test_a_level_without_events_is_not_found_to_add_by_a_sandwich(fit, cohort):
    rare = (pl.col("event") == 0) & (pl.col("age") < 45)
    rows = cohort.with_columns(rare=rare.cast(int), weight=1 + pl.col("stage") / 100)
    plain, weighted = (
        fit("age + rare", "time-to-event", rows, weights=weights).equation.terms[1]
        for weights in (None, "weight")
    )
    assert weighted.standard_error == pytest.approx(plain.standard_error, rel=0.1)


def test_a_spline_of_few_values_says_that_it_is_straight(fit):
    assert any("is a straight line" in text for text in fit("age + rcs(stage,4)").warnings)


def test_a_term_that_other_patients_values_leave_undefined_spoils_no_figure(fit, cohort):
    result = fit(
        "log(top - age) + crp", data=cohort.with_columns(top=pl.col("age") + pl.col("stage"))
    )
    assert all(np.isfinite(rise.value) for rise in result.importance.values())
    assert all(np.isfinite(effect.risks).all() for effect in result.effects)
