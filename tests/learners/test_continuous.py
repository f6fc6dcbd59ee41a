import json

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from bedside.errors import InputError
from bedside.fitted.formula import spline_terms
from bedside.learners import booster
from bedside.learners.continuous.auto import AutoAmount
from bedside.learners.continuous.boosting import BoostedAmount
from bedside.learners.continuous.linear import LeastSquares
from bedside.learners.continuous.penalised import RidgeAmount, SplineAmount
from bedside.metrics import amounts


def costs(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return X, np.exp(0.5 * X[:, 0] + 0.3 * X[:, 1] + 0.7 * rng.normal(size=rows))


@parametrize_with_checks([LeastSquares(), RidgeAmount(), SplineAmount()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_least_squares_and_its_measures_agree_with_rms(shared):
    expected = json.loads((shared / "reference/modelling/pima_linear.json").read_text())

    def read(name):
        table = pl.read_csv(shared / f"data/clinical/pima_{name}.csv")
        age = table["age"].to_numpy().astype(float)
        bend = spline_terms(age, np.array(expected["knots"]))
        return np.c_[age, bend, table["bmi", "bp", "ped"].to_numpy()], table["glu"].to_numpy()

    model = LeastSquares().fit(*read("train"))
    assert model.coefficients_.values == pytest.approx(expected["coefficients"])
    assert np.sqrt(model.coefficients_.covariance.diagonal()) == pytest.approx(expected["se"])
    assert (model.coefficients_.df, model.parameters_) == (194, 5)
    (X, y), test = read("test"), expected["test"]
    low, high = model.predict_interval(X[:5]).T
    assert low == pytest.approx(test["prediction_lower_first_5"])
    assert high == pytest.approx(test["prediction_upper_first_5"])
    test["calibration_in_the_large"] = test["in_the_large"]
    for name in ("r2", "rmse", "mae", "slope", "calibration_in_the_large"):
        assert getattr(amounts, name)(y, model.predict(X)).value == pytest.approx(test[name])


def test_weighted_covariance_is_the_sandwich_by_patient():
    X, y = costs(120, 0)
    weights, patients = np.random.default_rng(1).uniform(0.5, 4, 120), np.arange(120) // 3
    found = LeastSquares().fit(X, y, patients, weights).coefficients_
    design = np.c_[np.ones(120), X]
    bread = np.linalg.inv(design.T * weights @ design)
    values = bread @ (design.T * weights) @ y
    sums = (design * (weights * (y - design @ values))[:, None]).reshape(40, 3, 5).sum(axis=1)
    assert found.values == pytest.approx(values)
    assert found.covariance == pytest.approx(bread @ sums.T @ sums @ bread * 40 / 39)


@pytest.mark.parametrize("shape", [(80, 5), (30, 90)])
def test_ridge_is_scikit_learns_on_standardised_terms(shape):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(3, 2, shape), rng.normal(size=shape[0]), rng.uniform(1, 3, shape[0])
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = Ridge(7).fit(scaled, y, weights / weights.mean()).predict(scaled)
    for terms in (X, sparse.csr_array(X)):
        ours = RidgeAmount([7]).fit(terms, y, weights=weights)
        assert ours.predict(terms) == pytest.approx(peer)


@pytest.mark.parametrize("learner", [LeastSquares(), SplineAmount(), AutoAmount()], ids=repr)
def test_intervals_of_a_skewed_outcome_cover_in_each_tail_and_at_each_end(learner):
    model, (X, y) = learner.fit(*costs(1_500, 0)), costs(6_000, 1)
    low, high = model.predict_interval(X).T
    assert low.min() >= 0
    assert 0.012 < np.mean(y < low) < 0.04
    assert 0.012 < np.mean(y > high) < 0.04
    inside = ((low <= y) & (y <= high))[np.argsort(model.predict(X))]
    assert all(0.915 < third.mean() < 0.98 for third in np.split(inside, 3))


def test_intervals_cover_the_population_from_which_weighted_rows_were_drawn():
    X, y = costs(12_000, 2)
    chance = np.where(y > 2, 0.6, 0.1)
    drawn = np.random.default_rng(3).random(len(y)) < chance
    model = RidgeAmount().fit(X[drawn], y[drawn], weights=1 / chance[drawn])
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.05)
    assert 0.015 < np.mean(y > model.predict_interval(X)[:, 1]) < 0.035


def test_a_scale_with_a_ceiling_is_not_passed():
    X, y = costs(300, 0)
    model = SplineAmount().fit(X, np.minimum(y, 2))
    assert model.formula_(3 * X).max() == 2


def test_boosting_does_not_depend_on_the_outcomes_unit(monkeypatch):
    monkeypatch.setattr(booster, "_MOST_ROUNDS", 15)
    X, y = costs(200, 0)
    small, large = (BoostedAmount([2]).fit(X, y * unit).formula_(X) for unit in (2**-30, 1))
    assert small * 2**30 == pytest.approx(large)


def test_negative_weights_are_refused():
    with pytest.raises(InputError, match="at least 0"):
        LeastSquares().fit(*costs(3, 0), weights=[1, -1, 1])
