import numpy as np
import pytest
from numpy.testing import assert_allclose

from bedside.solvers.cox import fit_cox, fit_fine_gray
from bedside.solvers.proportionality import proportionality_tests
from tests.survival.cohorts import gbsg, mgus, reference, simulated


def errors(covariance):
    return np.sqrt(covariance.diagonal())


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("variant", ["", "_strata", "_weighted"])
def test_cox_agrees_with_coxph(shared, ties, variant):
    X, y, table = gbsg(shared)
    everything = reference(shared, "gbsg_cox")
    expected, options = everything[ties + variant], {}
    strata = np.zeros(len(X), dtype=int)
    if variant == "_strata":
        strata, X = X[:, 1].astype(int), np.delete(X, 1, axis=1)
    if variant == "_weighted":
        options["weights"] = 0.5 + table["pid"].to_numpy() % 4 / 2
    fit = fit_cox(X, y[:, 0], y[:, 1] == 1, ties=ties, strata=strata, **options)

    assert_allclose(fit.coefficients, expected["coefficients"], rtol=1e-6)
    assert_allclose(errors(fit.covariance), expected["se"], rtol=1e-6)
    assert_allclose(errors(fit.robust_covariance()), expected["robust_se"], rtol=1e-6)
    assert fit.log_likelihood == pytest.approx(expected["loglik"], abs=1e-8)
    assert fit.null_log_likelihood == pytest.approx(expected["loglik_null"], abs=1e-8)
    assert fit.converged and not fit.infinite.any()
    risks = [[fit.risks(X[i], t, strata[i])[0] for t in everything["times"]] for i in range(10)]
    assert_allclose(risks, expected["risk_first_10"], rtol=1e-6)

    sizes = expected["zph_km"]["df"][:-1]
    terms = np.split(np.arange(X.shape[1]), np.cumsum(sizes)[:-1])
    tests = proportionality_tests(fit, [*terms, np.arange(X.shape[1])])
    assert_allclose([test.statistic for test in tests], expected["zph_km"]["chisq"], atol=1e-6)
    assert_allclose([test.p for test in tests], expected["zph_km"]["p"], atol=1e-6)


def test_fine_gray_agrees_with_crr(shared):
    X, y = mgus(shared)
    expected = reference(shared, "mgus2_competing")["fine_gray"]
    fit = fit_fine_gray(X, y[:, 0], y[:, 1].astype(int))
    assert_allclose(fit.coefficients, expected["coefficients"], rtol=1e-6)
    assert_allclose(errors(fit.robust_covariance()), expected["se"], rtol=1e-6)
    assert fit.log_likelihood == pytest.approx(expected["loglik"], abs=1e-8)
    risks = np.transpose([fit.risks(X[:10], time) for time in (60, 120, 240)])
    assert_allclose(risks, expected["risk_progression"], rtol=1e-6)


def test_in_fine_gray_a_weight_is_a_repeated_row_and_its_copies_a_cluster():
    X, y, _ = simulated(200, competing=True)
    time, status = y[:, 0].round(1), y[:, 1].astype(int)
    copies, strata = np.arange(200) % 3, np.arange(200) % 2
    rows = np.repeat(np.arange(200), copies)
    weighted = fit_fine_gray(X, time, status, weights=copies * 1.0, strata=strata)
    repeated = fit_fine_gray(X[rows], time[rows], status[rows], strata=strata[rows])
    assert_allclose(weighted.coefficients, repeated.coefficients, atol=1e-8)
    assert_allclose(weighted.robust_covariance(), repeated.robust_covariance(rows), atol=1e-9)


def test_an_offset_takes_the_place_of_a_known_coefficient():
    X, y, _ = simulated(200)
    whole = fit_cox(X, y[:, 0], y[:, 1] == 1)
    rest = fit_cox(X[:, 1:], y[:, 0], y[:, 1] == 1, offset=X[:, 0] * whole.coefficients[0])
    none = fit_cox(X[:, :0], y[:, 0], y[:, 1] == 1, offset=X @ whole.coefficients)
    assert_allclose(rest.coefficients, whole.coefficients[1:], atol=1e-7)
    assert none.log_likelihood == pytest.approx(whole.log_likelihood)


def test_row_order_and_units_change_nothing():
    X, y, _ = simulated(200)
    time, event, units = y[:, 0].round(1), y[:, 1] == 1, np.array([1e-8, 1, 1e8])
    fit = fit_cox(X, time, event)
    other = fit_cox((X[::-1] + 1000) * units, time[::-1] * 365.25, event[::-1])
    assert_allclose(other.coefficients * units, fit.coefficients, atol=1e-8)
    assert_allclose(errors(other.covariance) * units, errors(fit.covariance), atol=1e-8)


def test_terms_that_add_nothing_stay_at_zero():
    X, y, _ = simulated(200, 2)
    strata = np.arange(200) % 2
    padded = np.c_[X, X.sum(axis=1), np.full(200, 0.1), strata]
    fit = fit_cox(padded, y[:, 0], y[:, 1] == 1, strata=strata)
    plain = fit_cox(X, y[:, 0], y[:, 1] == 1, strata=strata)
    assert fit.estimable.tolist() == [True, True, False, False, False]
    assert_allclose(fit.coefficients, [*plain.coefficients, 0, 0, 0], atol=1e-9)


def test_monotone_likelihood_is_noticed():
    X, y, _ = simulated(200, 2)
    never = (y[:, 1] == 0) & (np.arange(200) % 5 == 0)
    fit = fit_cox(np.c_[X, never], y[:, 0], y[:, 1] == 1)
    assert fit.infinite.tolist() == [False, False, True]
    assert fit_cox(-y[:, :1], y[:, 0], y[:, 1] == 1).infinite.all()


def test_a_large_fit_takes_a_short_cut_to_the_same_answer(monkeypatch):
    X, y, _ = simulated(6_000, 20)
    never = (y[:, 1] == 0) & (np.arange(6_000) % 50 == 0)
    designs = X, np.c_[X, X[:, 0] - X[:, 1], np.ones(6_000)], np.c_[X, never]
    quick = [fit_cox(design, y[:, 0], y[:, 1] == 1) for design in designs]
    monkeypatch.setattr("bedside.solvers.cox._COSTLY_INFORMATION", np.inf)
    for design, fit in zip(designs, quick, strict=True):
        slow = fit_cox(design, y[:, 0], y[:, 1] == 1)
        assert_allclose(fit.coefficients[:20], slow.coefficients[:20], atol=1e-7)
        assert (fit.estimable == slow.estimable).all() and (fit.infinite == slow.infinite).all()
