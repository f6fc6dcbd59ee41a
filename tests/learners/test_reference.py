"""The learners against R, scikit-learn and the thesis."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from bedside import learners
from bedside.fitted.features import Features
from bedside.fitted.formula import LOGISTIC, by_class, chain
from bedside.learners import export
from bedside.learners.labelling import best_threshold
from bedside.learners.procedure import Procedure
from bedside.targets import Events
from bedside.validation.sample_size import sample_size


def reference(shared, name):
    return json.loads((shared / "reference" / "risk" / f"{name}.json").read_text())


def split(path):
    frame = pl.read_csv(path)
    *names, last = frame.columns
    y = frame[last].cast(pl.String).is_in(["1", "Yes"]).to_numpy().astype(int)
    return Features(tuple(names), frame[names].to_numpy().astype(float)), Events(y)


def drawn(rows=200, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return X, np.digitize(X[:, 0] + X[:, 1] ** 2 + rng.normal(size=rows), [0.5, 2][: classes - 1])


def test_logistic_regression_and_each_patients_interval_match_r(shared):
    expected, folder = reference(shared, "pima_glm"), shared / "data" / "clinical"
    fitted = Procedure("logistic").fit(*split(folder / "pima_train.csv"), inference=True)
    assert_allclose(fitted.equation.values, expected["coefficients"], rtol=1e-8)
    assert_allclose(fitted.equation.se, expected["se"], rtol=1e-8)
    new, first = split(folder / "pima_test.csv")[0].take(slice(20)), expected["first_20_test_rows"]
    bounds = expit(first["link"] + np.outer([-1, 1], first["link_se"]) * 1.959963984540054)
    assert_allclose(fitted.model.risks(new), first["risk"], rtol=1e-8)
    assert_allclose(fitted.model.intervals(new), bounds, rtol=1e-7)


@pytest.mark.parametrize(
    ("key", "file", "model"),
    [
        ("firth_quasi", "reference/risk/firth_quasi.csv", "logistic"),
        ("firth_complete", "reference/risk/firth_complete.csv", "logistic"),
        ("pima_train", "data/clinical/pima_train.csv", "firth"),
    ],
)
def test_firth_matches_logistf(shared, key, file, model):
    expected = reference(shared, "firth")[key]
    fitted = Procedure(model).fit(*split(shared / file), inference=True)
    found = fitted.equation
    assert ("separation" in " ".join(fitted.notes)) == (model == "logistic")
    flic = [expected["flic_intercept"], *expected["coefficients"][1:]]
    assert_allclose(found.values, flic, rtol=1e-6)
    assert_allclose(found.se[1:], expected["se"][1:], rtol=1e-6)
    assert_allclose(found.low[1:], expected["profile_ci95_lower"][1:], rtol=1e-5)
    assert_allclose(found.high[1:], expected["profile_ci95_upper"][1:], rtol=1e-5)
    assert_allclose(found.p[1:], expected["p"][1:], rtol=1e-5)


def test_sample_sizes_match_pmsampsize(shared):
    for case in reference(shared, "sample_size"):
        given = case["input"]
        found = sample_size(given["parameters"], given["prevalence"], case["cox_snell_r2"])
        assert found.needed == case["sample_size"]
        criteria = [found.for_shrinkage, found.for_optimism, found.for_overall_risk]
        assert criteria == pytest.approx(case["n_by_criterion"], rel=0.01)


def test_copies_of_a_patient_do_not_narrow_the_intervals():
    X, y = drawn(600)
    once = learners.Logistic().fit(X, y, groups=np.arange(600))
    copies = np.arange(600).repeat(4)
    assert_allclose(
        learners.Logistic().fit(X[copies], y[copies], groups=copies).standard_errors_,
        once.standard_errors_,
    )
    assert_allclose(once.standard_errors_, learners.Logistic().fit(X, y).standard_errors_, rtol=0.2)


def test_literal_adaptive_calibration_is_the_event_rate_within_the_interval():
    X, y = drawn()
    new, plain = drawn(30, seed=1)[0], learners.Logistic().fit(X, y)
    own = plain.predict_proba(X)[:, 1]
    expected = []
    for row, risk in zip(new, plain.predict_proba(new)[:, 1], strict=True):
        error = risk * (1 - risk) * np.sqrt(np.r_[1, row] @ plain.covariance_ @ np.r_[1, row])
        inside = np.abs(own - risk) <= 1.96 * error * np.ptp(own)
        expected.append(y[inside].mean() if inside.any() else risk)
    literal = learners.AdaptiveCalibration(literal=True).fit(X, y)
    assert_allclose(literal.predict_proba(new)[:, 1], expected)


@pytest.mark.parametrize("literal", [True, False])
def test_adaptive_calibration_finds_the_events_in_the_middle(literal):
    """The thesis's figure 7.9, where logistic regression can do no better than chance."""

    def sample(seed):
        means = np.repeat([0, -3, 0, 3], 500)
        return np.random.default_rng(seed).normal(means)[:, None], (means == 0).astype(int)

    X, y = sample(1)
    models = learners.AdaptiveCalibration(literal=literal), learners.Logistic()
    adaptive, plain = (roc_auc_score(y, m.fit(*sample(0)).predict_proba(X)[:, 1]) for m in models)
    assert adaptive == pytest.approx(0.965, abs=0.02)
    assert plain == pytest.approx(0.5, abs=0.03)


def test_trees_give_copies_of_a_row_the_same_bits_wherever_they_stand():
    (X, y), new = drawn(), drawn(7, seed=1)[0]
    boosted = HistGradientBoostingClassifier(max_iter=64, max_depth=2).fit(X, y)
    scores = export.boosted_trees([(boosted, 64)])
    copies = np.arange(1025) % 7  # One more than two blocks of rows.
    assert np.array_equal(scores(new[copies]), scores(new)[copies])
    assert scores(new[:0]).shape == (0, 1)


@pytest.mark.parametrize("classes", [2, 3])
def test_our_prediction_code_matches_scikit_learns(classes):
    (X, y), new = drawn(classes=classes), drawn(50, seed=1)[0]
    boosted = HistGradientBoostingClassifier(max_iter=10).fit(X, y)
    ours = chain(export.boosted_trees([(boosted, 10)]), LOGISTIC)
    assert_allclose(by_class(ours(new)), boosted.predict_proba(new), atol=1e-10)
    forest = RandomForestClassifier(5, random_state=0).fit(X, y)
    ours = export.voting_trees(forest.estimators_)
    assert_allclose(by_class(ours(new)), forest.predict_proba(new), atol=1e-10)
    ours = learners.NearestNeighbours()._scorer(X, y, {"neighbours": 7})
    votes = KNeighborsClassifier(7).fit(X, y).predict_proba(new)
    assert_allclose(
        np.argsort(ours(new)[:, -1], stable=True), np.argsort(votes[:, -1], stable=True)
    )


@pytest.mark.parametrize("shape", [{"kernel": "rbf"}, {"kernel": "poly", "degree": 3}])
def test_kernel_margins_match_scikit_learns(shape):
    (X, y), new = drawn(), drawn(50, seed=1)[0]
    ours = learners.KernelSVM()._scorer(X, y, shape | {"gamma": 1.0, "C": 1.0})
    theirs = SVC(gamma=0.25, coef0=1, class_weight="balanced", **shape).fit(X, y)
    assert_allclose(ours(new)[:, 0], theirs.decision_function(new), atol=5e-3)


def test_the_networks_margins_match_scikit_learns():
    (X, y), new = drawn(), drawn(50, seed=1)[0]
    ours = learners.NeuralNetwork(units=2)._scorer(X, y, {"weight decay": 25.0})
    theirs = MLPClassifier((2,), alpha=25.0, solver="lbfgs", max_iter=100, random_state=0)
    assert_allclose(expit(ours(new)[:, 0]), theirs.fit(X, y).predict_proba(new)[:, 1], atol=1e-10)


def test_the_threshold_has_the_best_pseudo_f():
    X, y = drawn()
    scores = X[:, 0].round(1)

    def pseudo_f(threshold):
        return np.mean(scores[y == 1] >= threshold) ** 2 / np.mean(scores >= threshold)

    assert best_threshold(scores, y == 1) == max(np.unique(scores), key=pseudo_f)


@pytest.mark.parametrize("name", ["UnlabelledLogistic", "BiasedSVM", "StructuredBiasedSVM"])
def test_hidden_positives_are_found_and_counted(name):
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.3
    X = rng.normal(size=(3000, 6)) + 1.2 * truth[:, None]
    model = getattr(learners, name)().fit(X, truth & (rng.random(3000) < 0.3))
    assert roc_auc_score(truth, model.predict_proba(X)[:, 1]) > 0.96
    assert model.labelling_.prevalence == pytest.approx(0.3, abs=0.07)


@pytest.mark.parametrize("structure", ["naive", "tan", "multinet", "ban"])
def test_bayes_classifiers_sum_out_what_is_missing(structure):
    X, y = drawn(400)
    X = np.sign(X + X[:, :1])
    rule = learners.BayesClassifier(structure, categorical=[True] * 4)._scorer(X, y, {})
    both = np.array([[-1.0, 1, 1, -1], [1, 1, 1, -1], [np.nan, 1, 1, -1]])
    low, high, unknown = rule(both)[:, -1]
    assert min(low, high) < unknown < max(low, high)
    (prior,) = rule(np.full((1, 4), np.nan))[:, -1]
    assert pytest.approx(y.mean()) in (prior, expit(prior))


def test_a_learner_counts_the_coefficients_that_it_estimated():
    X, y = drawn()
    X = np.c_[X, X[:, 0] > 0, np.ones(len(X))]
    assert learners.Logistic().fit(np.c_[X, 2 * X[:, 1]], y).parameters_ == 5
    assert learners.LassoLogistic().fit(X, y).parameters_ == 5
    assert learners.AutoRisk().fit(X, y).parameters_ == 5 + 4 * 2
    assert learners.RidgeLogistic().fit(*drawn(classes=3)).parameters_ == 4 * 2
    assert learners.Tree().fit(X, y).parameters_ is None


def test_a_learner_that_turns_to_another_method_says_which():
    X, y = drawn(40)
    model, wide = learners.Logistic(), np.random.default_rng(1).normal(size=(40, 50))
    assert model.fit(X, X[:, 0] > 0).method_used_.startswith("Firth's")
    assert model.fit(wide, y).method_used_ == "ridge logistic regression"
    assert model.coefficients_ is None
    assert model.fit(X, y).method_used_ is None
    own_risks = model.predict_proba(X)[np.arange(40), y]
    assert model.coefficients_.log_likelihood == pytest.approx(np.log(own_risks).sum())
    assert learners.AutoRisk().fit(wide, y).method_used_ == "ridge logistic regression"
    assert learners.FirthLogistic().fit(X, y).method_used_ is None
