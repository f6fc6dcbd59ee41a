"""The figures are those of pmsampsize 1.1.3 in R, and of the examples in Riley's papers."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit, logit, ndtri

import bedside


def needs(result):
    return [criterion.needed for criterion in result.criteria.values()]


def test_developing_is_as_pmsampsize_has_it():
    binary = bedside.size(parameters=24, prevalence="17.4%", r2=0.288)
    assert (needs(binary), binary.needed, binary.events) == ([623, 662, 221], 662, 116)
    timed = bedside.size(
        kind="time-to-event", parameters=30, r2=0.051, rate=0.065, horizon=2, follow_up=2.07
    )
    assert (needs(timed), timed.events) == ([5143, 1039], 692)
    amount = bedside.size(kind="continuous", parameters=25, r2=0.2, mean=1.9, sd=0.6)
    assert (needs(amount)[:3], amount.needed) == ([918, 401, 259], 918)


def test_an_auc_stands_for_the_r2_that_pmsampsize_simulates():
    found = bedside.size(parameters=24, prevalence=0.174, auc=0.89)
    assert found.assumptions["cox_snell_r2"] == pytest.approx(0.2902, abs=0.001)


def test_the_mean_is_known_within_a_tenth_at_just_that_size():
    rows = bedside.size(kind="continuous", parameters=5, r2=0.5, mean=1, sd=3).needed
    margins = [stats.t.ppf(0.975, n - 6) * 3 * np.sqrt(0.5 / n) for n in (rows - 1, rows)]
    assert margins[0] > 0.1 >= margins[1]


@pytest.mark.parametrize("timed", [False, True])
def test_a_validation_of_that_size_has_that_precision(timed):
    extra = {"kind": "time-to-event", "lost": 0.3} if timed else {}
    plan = bedside.size(validate=True, prevalence=0.25, auc=0.75, **extra)
    rng, rows, spread = np.random.default_rng(0), 8000, 2**0.5 * ndtri(0.75)
    event = rng.random(rows) < 0.25
    risk = expit(logit(0.25) + spread * rng.normal(spread * (event - 0.5)))
    columns, options = {"risk": risk, "status": event * 1}, {}
    if timed:
        onset = np.where(event, np.log1p(-risk * rng.random(rows)) / np.log1p(-risk), 9)
        end = np.minimum(rng.random(rows) / 0.3, 1.01)
        columns |= {"status": (onset < end) * 1, "time": np.minimum(onset, end)}
        options = {"time": "time", "horizon": 1}
    found = bedside.evaluate(pl.DataFrame(columns), outcome="status", **options).models["risk"]
    for name, width in {"auc": 0.1, "slope": 0.2, "observed_over_expected": 0.2}.items():
        estimate, scale = getattr(found, name), np.sqrt(rows / plan.criteria[name].needed)
        assert (estimate.high - estimate.low) * scale == pytest.approx(width, rel=0.12), name


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"prevalence": 0.1}, "needs --parameters"),
        ({"parameters": 5, "prevalence": 0.02, "r2": 0.3}, "Nagelkerke's, multiply it by 0.178"),
        ({"parameters": 5, "prevalence": 20}, "between 0 and 1"),
        ({"parameters": 5, "prevalence": 0.2, "rate": 0.1}, "leave out --rate"),
        ({"kind": "ordinal", "parameters": 5}, "no criteria for ordinal"),
        (
            {"kind": "time-to-event", "parameters": 5, "rate": 6.5, "follow_up": 2, "horizon": 2},
            "one unit of time",
        ),
    ],
)
def test_what_cannot_be_planned_is_named(options, said):
    with pytest.raises(bedside.InputError, match=said):
        bedside.size(**options)
