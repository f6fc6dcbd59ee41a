"""Diagnostic accuracy of markers, and net benefit compared between models."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import bedside
from bedside.errors import InputError
from bedside.metrics.operating_points import operating_point


@pytest.fixture(scope="module")
def patients():
    rng, rows = np.random.default_rng(3), 400
    x, other = rng.normal(size=(2, rows))
    return pl.DataFrame(
        {
            "full": expit(x + other - 1),
            "small": expit(x - 1),
            "hb": (12 - 2 * x).round(1),
            "troponin": (20 * np.exp(other)).round(),
            "ill": 1 * (x + other - 1 > rng.logistic(size=rows)),
        }
    )


@pytest.fixture(scope="module")
def result(patients):
    return bedside.evaluate(
        patients,
        scores="troponin",
        lower="hb",
        thresholds="20%, HB=11, troponin=14, hb=10",
        at_specificity="90%",
        at_sensitivity=0.8,
    )


def test_a_low_marker_is_positive_at_or_below_a_threshold_in_its_own_units(patients, result):
    hb, ill = patients["hb"].to_numpy(), patients["ill"].to_numpy() == 1
    model = result.models["hb"]
    assert model.auc == bedside.evaluate(ill, -hb).models["risk"].auc
    for point in (*model.thresholds, model.youden):
        assert (point.tp, point.fp) == tuple((hb[s] <= point.threshold).sum() for s in (ill, ~ill))
    given = {name: [p.threshold for p in m.thresholds] for name, m in result.models.items()}
    assert given == {"full": [0.2], "small": [0.2], "troponin": [14], "hb": [10, 11]}
    assert result.tables["roc"].filter(model="hb")["threshold"].median() > 0
    assert "≤ 11" in result.to_html()


def test_a_fixed_rate_takes_the_best_threshold_that_reaches_it(patients, result):
    ill = patients["ill"].to_numpy() == 1
    assert len(result.operating_points) == 8
    for point in result.operating_points:
        sign = -1 if point.model == "hb" else 1
        values = sign * patients[point.model].to_numpy()
        rates = {t: ((values[ill] >= t).mean(), (values[~ill] < t).mean()) for t in values}
        fixed = int(point.fixed == "specificity")
        found = point.sensitivity.value, point.specificity.value
        assert found == pytest.approx(rates[sign * point.threshold])
        assert found[fixed] >= point.target
        best = max(each[1 - fixed] for each in rates.values() if each[fixed] >= point.target)
        assert found[1 - fixed] == pytest.approx(best)


def test_copies_of_a_patient_do_not_narrow_the_interval(patients):
    def found(frame, units=None):
        ill = frame["ill"].to_numpy() * 1.0
        scores = frame["full"].to_numpy()
        return vars(
            operating_point("", scores, ill, 1 - ill, "specificity", 0.9, units).sensitivity
        )

    thrice = pl.concat([patients] * 3)
    assert found(thrice, np.tile(np.arange(400), 3)) == pytest.approx(found(patients))
    assert found(thrice)["low"] > found(patients)["low"]


def test_the_difference_in_net_benefit_is_paired(patients, result):
    worth = np.where(patients["ill"], 1, -0.25)
    change = worth * (1.0 * (patients["full"] >= 0.2) - 1.0 * (patients["small"] >= 0.2)).to_numpy()
    (found,) = result.net_benefit_differences
    margin = 1.959964 * change.std(ddof=1) / np.sqrt(change.size)
    assert (found.first, found.second) == ("full", "small")
    assert list(vars(found.difference).values()) == pytest.approx(
        change.mean() + np.array([0, -margin, margin])
    )


def test_follow_up_without_censoring_gives_the_same(patients, result):
    timed = bedside.evaluate(
        patients.with_columns(days=np.where(patients["ill"], 1, 3) + np.arange(400) / 800),
        outcome="ill",
        time="days",
        horizon=2,
        scores="troponin",
        lower="hb",
        thresholds=[0.2, "hb=11"],
        at_specificity=0.9,
    )
    for one, other in zip(timed.operating_points, result.operating_points, strict=False):
        assert one.threshold == other.threshold
        assert vars(one.sensitivity) == pytest.approx(vars(other.sensitivity))
    changes = [vars(each.net_benefit_differences[0].difference) for each in (timed, result)]
    assert changes[0] == pytest.approx(changes[1], abs=1e-3)
    low, plain = timed.models["hb"], result.models["hb"].thresholds[1]
    assert low.thresholds[0].sensitivity.value == pytest.approx(plain.sensitivity.value)
    assert not any("−" in curve.label for curve in low.curves)


def test_a_bare_threshold_beside_risks_is_said_to_be_a_risk(patients, result):
    found = bedside.evaluate(patients, predictions="full", scores="troponin", thresholds=0.04)
    assert any("write troponin=VALUE" in warning for warning in found.warnings)
    assert not any("=VALUE" in warning for warning in result.warnings)


def test_a_target_that_no_threshold_reaches_is_told():
    found = bedside.evaluate([0, 0, 1, 0, 1], [1, 2, 3, 3, 3], at_specificity=0.9)
    assert found.to_dict()["operating_points"][0]["threshold"] is None
    assert "no threshold" in str(found)
    assert "fewer than 5 beyond" in " ".join(found.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": "troponin", "thresholds": 14}, "write troponin=VALUE"),
        ({"thresholds": "full=0.2"}, "not among the markers"),
        ({"at_specificity": 90}, "between 0 and 1"),
        ({"lower": "ill"}, "no other role"),
        ({"outcome": "hb", "kind": "continuous", "at_sensitivity": 0.9}, "has no meaning"),
        ({"outcome": "hb", "kind": "continuous", "lower": "troponin"}, "--lower: "),
    ],
)
def test_what_has_no_meaning_is_refused(patients, options, message):
    with pytest.raises(InputError, match=message):
        bedside.evaluate(patients, **options)
