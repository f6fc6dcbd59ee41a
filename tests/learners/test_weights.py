"""Sampling weights in imputation, fitting, tuning, calibration and intervals."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from bedside import learners
from bedside.calibrators.names import CALIBRATORS, calibration
from bedside.errors import InputError
from bedside.fitted.features import Features
from bedside.fitted.formula import logistic_equation
from bedside.learners.equation import equation_of, with_intervals
from bedside.preparation.encode import learn_encoding
from bedside.preparation.tuning import held_out_losses, inner_folds
from bedside.solvers.lasso import LassoProblem
from bedside.solvers.ridge import RidgeProblem
from bedside.solvers.standardised import Standardised
from bedside.splits import Split

WEIGHTED = [
    learners.AutoRisk(),
    learners.Boosting(depths=(1,)),
    learners.FirthLogistic(),
    learners.Forest(trees=10),
    learners.LassoLogistic(),
    learners.Logistic(),
    learners.RidgeLogistic(),
    learners.SplineLogistic(),
    learners.Tree(),
]


def true_risks(X):
    return expit(-4.5 + X[:, 0] + 0.5 * X[:, 1])


def case_control(each=400, seed=0):
    """As many cases as controls of a disease that 2% have, and some of their population."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120 * each, 3))
    y = (rng.random(len(X)) < true_risks(X)).astype(int)
    rows = np.r_[np.flatnonzero(y)[:each], np.flatnonzero(1 - y)[:each]]
    return X[rows], y[rows], np.bincount(y)[y[rows]] / each, X[-5_000:]


def with_inference(features, y, weights, groups=None):
    encoding = learn_encoding(features, reference=True, weights=weights)
    model = learners.Logistic().fit(encoding.matrix(features), y, groups, weights)
    equation = equation_of(logistic_equation(model.formula_), encoding)
    return with_intervals(equation, model, encoding, features, y, groups, 0, weights)[0]


@pytest.mark.parametrize("learner", WEIGHTED, ids=lambda learner: type(learner).__name__)
def test_a_case_control_sample_gives_the_populations_risks_in_any_unit_of_weight(learner):
    X, y, weights, population = case_control(2_000)
    risks = learner.fit(X, y, weights=weights).predict_proba(population)[:, 1]
    truth = true_risks(population)
    assert risks.mean() == pytest.approx(truth.mean(), rel=0.15)
    assert np.abs(risks - truth).mean() < 0.75 * np.abs(truth - truth.mean()).mean()
    rescaled = learner.fit(X, y, weights=weights / 7e5).predict_proba(population)[:, 1]
    assert_allclose(rescaled, risks, rtol=1e-7)


@pytest.mark.parametrize("name", CALIBRATORS)
def test_calibration_of_a_case_control_sample_gives_the_populations_risks(name):
    X, y, weights, population = case_control(10_000)
    scores, new = (expit(logit(true_risks(rows)) + 4)[:, None] for rows in (X, population))
    risks = calibration(name, "risk", scores, y, weights)(new)
    assert risks.mean() == pytest.approx(true_risks(population).mean(), rel=0.1)
    assert_allclose(calibration(name, "risk", scores, y, weights / 7e5)(new), risks, rtol=1e-7)


@pytest.mark.parametrize("problem", [RidgeProblem, LassoProblem])
def test_tuning_counts_a_weight_of_two_as_a_repeated_row(problem):
    X, y, *_ = case_control(60)
    counts = np.random.default_rng(1).integers(1, 5, len(y))
    rows, scaled = np.arange(len(y)).repeat(counts), Standardised(X)
    copies = Standardised(X[rows])
    copies.centre, copies.factor = scaled.centre, scaled.factor
    folds, penalties = inner_folds(y, None, 3, 0), np.array([20.0, 2.0])
    same = [Split(*(np.flatnonzero(np.isin(rows, part)) for part in fold)) for fold in folds]
    weighted = held_out_losses(problem(scaled, y, counts * 1.0), y, penalties, folds, None)
    assert_allclose(
        weighted, held_out_losses(problem(copies, y[rows]), y[rows], penalties, same, None)
    )


def test_weighted_logistic_regression_matches_svyglm(shared):
    folder = shared / "reference" / "modelling"
    expected = json.loads((folder / "pima_weighted.json").read_text())["fit"]
    table, names = pl.read_csv(shared / "data/clinical/pima_test.csv"), expected["terms"][1:]
    features = Features(tuple(names), table[names].to_numpy().astype(float))
    weights = pl.read_csv(folder / "pima_test_weights.csv")["weight"].to_numpy()
    equation = with_inference(features, (table["type"] == "Yes").to_numpy().astype(int), weights)
    assert_allclose(equation.values, expected["coefficients"], rtol=1e-7)
    assert_allclose(equation.se, expected["se"], rtol=1e-6)
    assert_allclose(equation.p, expected["p"], rtol=1e-5)


def test_copies_of_a_patient_and_rows_without_weight_add_no_evidence():
    X, y, weights, _ = case_control(50)
    once = learners.Logistic().fit(X, y, weights=weights).coefficients_
    rows = np.arange(len(y)).repeat(3)
    padded = np.r_[X[rows], X], np.r_[y[rows], 1 - y], np.r_[rows, -1 - np.arange(len(y))]
    thrice = learners.Logistic().fit(*padded, np.r_[weights[rows], 0 * weights]).coefficients_
    assert_allclose(thrice.covariance, once.covariance, rtol=1e-7)
    assert thrice.df == once.df == 96


def test_a_weighted_level_without_events_is_not_taken_for_certain():
    X, y = np.r_[np.ones(6), np.zeros(60)][:, None], np.r_[np.zeros(36), np.ones(30)]
    weighted = learners.Logistic().fit(X, y, weights=np.ones(66))
    assert_allclose(weighted.standard_errors_, learners.Logistic().fit(X, y).standard_errors_, 0.03)


def test_the_bootstrap_of_the_imputation_is_weighted():
    X, y, weights, _ = case_control(1_000)
    weights = weights * np.random.default_rng(2).choice([1, 10], len(y), p=[0.8, 0.2])
    whole = with_inference(Features(("a", "b", "c"), X.copy()), y, weights)
    X[:3, 2] = np.nan
    gappy = with_inference(Features(("a", "b", "c"), X), y, weights)
    assert "imputed afresh" in gappy.method
    assert_allclose(gappy.se, whole.se, rtol=0.3)
    assert np.all(gappy.se > 1.5 * with_inference(Features(("a", "b", "c"), X), y, None).se)


@pytest.mark.parametrize("seed", range(6))
def test_gaps_are_filled_as_if_rows_were_repeated_by_their_weight(seed):
    rng = np.random.default_rng(seed)
    values = np.c_[rng.normal(size=(12, 3)), rng.integers(3, size=12), np.full(12, np.nan)]
    values[rng.random(values.shape) < 0.1] = np.nan
    features = Features(tuple("abcde"), values, {"d": ("x", "y", "z")})
    counts = rng.integers(4, size=12)
    repeated = learn_encoding(features.take(np.arange(12).repeat(counts)))
    assert_allclose(learn_encoding(features, weights=counts / 10).fill, repeated.fill)
    assert_allclose(repeated.fill[:3], np.nanmedian(values.repeat(counts, axis=0)[:, :3], axis=0))


@pytest.mark.parametrize(
    ("learner", "weights", "message"),
    [
        (learners.LinearSVM(), [1, 1, 1, 1], "LinearSVM cannot take sampling weights"),
        (learners.Logistic(), [1, -2, 1, 1], "0 or more, not -2"),
        (learners.Logistic(), [1, np.nan, 1, 1], "0 or more, not nan"),
        (learners.Logistic(), [1, 1], "shape"),
        (learners.Logistic(), [0, 0, 0, 0], "Every weight is 0"),
        (learners.Logistic(), [1, 0, 1, 0], "only one class"),
    ],
)
def test_weights_that_cannot_be_honoured_are_refused(learner, weights, message):
    with pytest.raises(InputError, match=message):
        learner.fit([[0], [1], [2], [3]], [0, 1, 0, 1], weights=weights)
