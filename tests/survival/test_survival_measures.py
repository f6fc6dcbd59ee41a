"""What must hold of the measures of time to an event on any data."""

import numpy as np
import pytest

from bedside.metrics.assessment import Plan
from bedside.metrics.survival import accuracy, calibration, curves, decisions, group_tests
from bedside.metrics.survival.assessment import assess
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.groups import by_score, round_times
from bedside.metrics.survival.measuring import linearised
from bedside.metrics.survival.risk_sets import risk_sets

HORIZON = 10.0
either_way = pytest.mark.parametrize("competing", [0.0, 0.05])


def cohort(rows, competing, whole=True, seed=0):
    """Time, status and the true risk by the horizon."""
    rng = np.random.default_rng(seed)
    rate = 0.06 * np.exp(0.8 * rng.standard_normal(rows))
    rates = np.array([np.full(rows, 0.05), rate, np.full(rows, competing + 1e-12)])
    ends = rng.exponential(1 / rates)
    risks = rate / (rate + competing) * -np.expm1(-(rate + competing) * HORIZON)
    time = ends.min(axis=0)
    return np.floor(time) if whole else time, ends.argmin(axis=0), risks


def measures(time, status, risks, weights=None, horizon=HORIZON):
    sets = risk_sets(time, status, weights)
    return linearised(known_outcomes(sets, horizon), risks, True) | {
        "observed": curves.observed_risk(sets, horizon),
        "net_benefit": decisions.net_benefit(sets, risks, horizon, 0.3),
    }


def numbers(found):
    return [x for each in found.values() for x in (each.value, each.standard_error())]


@either_way
def test_row_order_the_unit_of_time_and_rounding_change_nothing(competing):
    time, status, risks = cohort(300, competing)
    rng = np.random.default_rng(1)
    order = rng.permutation(300)
    start = rng.uniform(1990, 2020, 300)
    years = (start + time / 365.25) - start
    assert np.unique(years).size > np.unique(time).size or (years != time / 365.25).any()
    moved = measures(years[order], status[order], risks[order], horizon=HORIZON / 365.25)
    assert numbers(moved) == pytest.approx(numbers(measures(time, status, risks)), abs=1e-9)


@either_way
def test_a_weight_of_two_is_a_repeated_row(competing):
    time, status, risks = cohort(200, competing)
    counts = 1 + np.arange(200) % 3
    weighted = measures(time, status, risks, counts / 7)
    repeated = measures(*(np.repeat(each, counts) for each in (time, status, risks)))
    # Efron's ties treat a weight and a repeat differently.
    for name in weighted.keys() - (set() if competing else {"slope"}):
        assert weighted[name].value == pytest.approx(repeated[name].value, abs=1e-9), name


@either_way
def test_influence_is_the_derivative_by_each_weight(competing):
    time, status, risks = cohort(400, competing, whole=False)
    weights = np.random.default_rng(2).uniform(0.5, 2, 400)
    direction = np.random.default_rng(3).standard_normal(400)
    here, moved = (measures(time, status, risks, weights * (1 + h * direction)) for h in (0, 1e-6))
    # Those that allow for censoring follow R, whose formula is right only to first order.
    for name in ("observed", "harrell_c", "net_benefit", "auc", "brier", "scaled_brier", "slope"):
        slope = (moved[name].value - here[name].value) / 1e-6
        error = here[name].standard_error()
        assert here[name].influence @ direction == pytest.approx(slope, abs=0.02 * error), name


@either_way
def test_the_band_of_the_calibration_curve_has_the_right_influence(competing):
    time, status, risks = cohort(400, competing, whole=False)
    terms, direction = np.log(risks)[:, None], np.random.default_rng(3).standard_normal(400)
    here, moved = (
        calibration._regression(risk_sets(time, status, 1 + h * direction), risks, terms, HORIZON)
        for h in (0, 1e-6)
    )
    level, influence = calibration._level(here, HORIZON)
    shifted = np.log(-np.log1p(-moved.risks(here.centre[None], HORIZON)[0]))
    assert influence[:, 0] @ direction == pytest.approx((shifted - level) / 1e-6, abs=0.005)


@either_way
def test_follow_up_that_stops_at_the_horizon_loses_no_one(competing):
    time, status, risks = cohort(300, competing, whole=False)
    stopped = measures(np.minimum(time, HORIZON), status * (time <= HORIZON), risks)
    assert numbers(stopped) == pytest.approx(numbers(measures(time, status, risks)), abs=1e-9)


@either_way
@pytest.mark.parametrize("horizon", [0, 3.5, 10, 30])
def test_censoring_weights_give_back_the_curve(competing, horizon):
    time, status, _ = cohort(300, competing)
    sets = risk_sets(np.minimum(time, 30), status * (time <= 30))
    known = known_outcomes(sets, horizon)
    assert known.shares.sum() == pytest.approx(1)
    assert known.shares @ known.cases == pytest.approx(curves.observed_risk(sets, horizon).value)


def test_the_auc_keeps_its_standard_error_on_many_rows():
    time, status, risks = cohort(1000, 0.05, whole=False)
    few, many = (
        accuracy.auc(
            known_outcomes(risk_sets(np.tile(time, k), np.tile(status, k)), HORIZON),
            np.tile(risks, k),
        )
        for k in (1, 100)
    )
    assert many.standard_error() == pytest.approx(few.standard_error() / 10, rel=1e-3)


def test_copies_of_a_patient_add_no_certainty():
    time, status, risks = cohort(200, 0.05)
    once = assess(risk_sets(time, status), HORIZON, {"p": risks}, Plan()).models["p"]
    sets, patients = risk_sets(np.tile(time, 3), np.tile(status, 3)), np.tile(np.arange(200), 3)
    thrice = assess(sets, HORIZON, {"p": np.tile(risks, 3)}, Plan(), patients).models["p"]
    for name in ("auc", "brier", "observed_over_expected", "slope", "harrell_c"):
        assert vars(getattr(thrice, name)) == pytest.approx(vars(getattr(once, name)), abs=0.002)


def test_the_bootstrap_agrees_with_the_formulas_in_any_order():
    time, status, risks = cohort(300, 0.0)
    formula = assess(risk_sets(time, status), HORIZON, {"p": risks}, Plan()).models["p"]
    forward, backward = (
        assess(
            risk_sets(time[::step], status[::step]),
            HORIZON,
            {"p": risks[::step]},
            Plan(bootstrap=100),
        ).models["p"]
        for step in (1, -1)
    )
    assert forward.auc != formula.auc
    assert vars(forward.auc) == pytest.approx(vars(formula.auc), abs=0.025)
    assert vars(forward.auc) == pytest.approx(vars(backward.auc))


@either_way
def test_the_sandwich_test_is_near_the_plain_one(competing):
    time, status, risks = cohort(1500, competing, whole=False)
    groups = np.where(np.arange(1500) % 8, np.arange(1500) % 3, risks > 0.4)
    test = group_tests.gray if competing else group_tests.log_rank
    plain, weighted = (test(risk_sets(time, status, w), groups) for w in (None, np.full(1500, 9.0)))
    assert (weighted.df, weighted.statistic) == (2, pytest.approx(plain.statistic, rel=0.1))


def test_nothing_is_estimated_past_the_end_of_follow_up():
    sets = risk_sets(np.array([1.0, 2, 3, 4]), np.array([1, 0, 1, 0]))
    model = assess(sets, 5, {"p": np.array([0.8, 0.2, 0.5, 0.1])}, Plan()).models["p"]
    assert np.isnan([model.auc.value, model.brier.value, model.follow_up.observed.value]).all()


def test_round_times_and_groups_of_tied_scores():
    assert round_times(120).tolist() == [0, 20, 40, 60, 80, 100, 120]
    assert round_times(1826, 365.25) == pytest.approx([0, 365.25, 730.5, 1095.75, 1461, 1826])
    assert round_times(28).tolist() == [0, 4, 8, 12, 16, 20, 24, 28]
    assert [rows.sum() for rows in by_score(np.repeat([0.1, 0.3], [10, 90]), 4)] == [10, 90]
