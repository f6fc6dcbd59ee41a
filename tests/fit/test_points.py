"""The nomogram and the score, used by hand as a reader would use them."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import bedside
from bedside.commands.fit.points.nomogram import nomogram
from bedside.commands.fit.points.parts import Line, Part, parts_of
from bedside.commands.fit.points.score import sheet
from bedside.fitted.expressions import Expression
from bedside.fitted.features import Columns, Features
from bedside.fitted.terms import TermEncoding
from bedside.report.drawing import render

BENT = "rcs(age,4)*sex + log(crp) + min(bp,120) + I(bp > 150)"
KINDS = {
    "binary": {"outcome": "died", "formula": BENT},
    "follow-up": {"outcome": "status", "time": "years", "horizon": 1, "formula": "age*sex + crp"},
    "ordinal": {"outcome": "grade", "kind": "ordinal", "formula": "age + sex + log(crp)"},
    "continuous": {"outcome": "amount", "kind": "continuous", "formula": "rcs(age,3) + sex"},
}


@pytest.fixture(scope="module")
def patients():
    rng, rows = np.random.default_rng(4), 300
    age, bp = rng.integers(30, 90, rows), rng.integers(80, 180, rows)
    male, crp = rng.random(rows) < 0.5, rng.lognormal(2, 0.8, rows).round(1)
    true = ((age - 55) / 20) ** 2 + male + 0.6 * np.log(crp) - 0.04 * np.minimum(bp, 120) + 1.5
    latent, ending = true + rng.logistic(size=rows), rng.exponential(np.exp(-true / 2))
    return pl.DataFrame(
        {
            "age": age,
            "bp": bp,
            "sex": np.where(male, "male", "female"),
            "crp": crp,
            "died": 1 * (latent > 0),
            "amount": latent,
            "grade": np.digitize(latent, [-1, 1]),
            "years": ending,
            "status": 1 * (rng.random(rows) < 0.7),
            "cause": rng.integers(3, size=rows),
        }
    )


def fitted(patients, **options):
    return bedside.fit(patients, folds=2, repeats=1, **options)


@pytest.fixture(scope="module", params=KINDS)
def result(request, patients):
    return fitted(patients, **KINDS[request.param])


def last_prediction(result, patients):
    """The risk, the amount, or the risk of the highest level."""
    (table,) = result.model.predict(patients.select(result.features)).tables.values()
    return table[next(n for n in ("risk", "prediction", "risk_2") if n in table.columns)].to_numpy()


def fits(when, patient):
    return all(patient[name] == value for name, value in when.items())


def read_off(axis, patient):
    value, marks = patient[axis.column], axis.marks
    if axis.is_continuous:
        known = [mark.value for mark in marks], [mark.points for mark in marks]
        return [np.interp(value, *known)] * bool(known[0][0] <= value <= known[0][-1])
    return [
        m.points for m in marks if m.value == value or (m.up_to and m.value <= value <= m.up_to)
    ]


def test_reading_the_nomogram_gives_the_total_of_the_models_prediction(result, patients):
    drawn, expected = result.nomogram, last_prediction(result, patients)
    scale = list(drawn.scales.values())[-1]
    misses = []
    for patient, prediction in zip(patients.iter_rows(named=True), expected, strict=True):
        points = {
            axis.column: found
            for axis in drawn.axes
            if fits(axis.when, patient)
            for found in read_off(axis, patient)
        }
        is_on_every_line = points.keys() == {axis.column for axis in drawn.axes}
        if is_on_every_line and scale[0].value < prediction < scale[-1].value:
            total = np.interp(prediction, [m.value for m in scale], [m.points for m in scale])
            misses.append(abs(total - sum(points.values())))
    assert len(misses) > 240
    assert np.median(misses) < 1.5
    assert max(misses) < 8
    figure = next(each for each in result._document().figures() if each.name == "nomogram")
    assert b"Total points" in render(figure, "svg")


def test_adding_up_the_score_gives_its_table_and_its_stated_cost(result, patients):
    score = result.point_score

    def applies(item, patient):
        value = patient[item.column]
        if item.value is not None:
            return fits(item.when, patient) and value == item.value
        is_above = item.at_least is None or value >= item.at_least
        return fits(item.when, patient) and is_above and (item.below is None or value < item.below)

    totals = []
    for patient in patients.iter_rows(named=True):
        own = [item for item in score.items if applies(item, patient)]
        assert [item.column for item in own] == [*dict.fromkeys(i.column for i in score.items)]
        totals.append(sum(item.points for item in own))
    assert np.bincount(totals, minlength=len(score.totals)).tolist() == [t.n for t in score.totals]
    table = np.array([[*total.predictions.values()][-1] for total in score.totals])
    gaps = np.abs(table[totals] - last_prediction(result, patients))
    if result.outcome.kind == "ordinal":
        assert gaps.max() <= score.rounding.largest_gap + 1e-9
    else:
        assert (gaps.mean(), gaps.max()) == pytest.approx(
            (score.rounding.mean_gap, score.rounding.largest_gap)
        )
    assert gaps.mean() < (0.04 if result.kind.words.is_risk else 0.15)
    if result.outcome.kind == "binary":
        auc = bedside.evaluate(patients["died"], totals).models["risk"].auc.value
        assert score.rounding.measures["auc"].score == pytest.approx(auc)
    assert {"nomogram", "points", "points_total"} <= result.tables.keys()


def test_the_nomogram_equals_rms(shared):
    file = shared / "reference" / "modelling" / "asah_nomogram.json"
    expected = json.loads(file.read_text("utf-8"))
    names, levels = ("age", "wfns", "s100b", "gender"), {"gender": ("Female", "Male")}
    values = np.c_[np.linspace([20, 1, 0], [80, 5, 2], 9), np.arange(9) % 2]
    terms = [Expression("column", column=name) for name in names[:3]]
    terms.append(Expression("level", column="gender", level="Male"))
    encoding = TermEncoding.of(terms, Columns(names, levels, values.min(0), values.max(0)))
    start, *weights = expected["coefficients"]
    parts = parts_of(encoding, np.array(weights), Features(names, values, levels))
    found = nomogram(parts, values @ weights, lambda sums: {"risk": expit(start + sums)}, True)
    assert found.points_per_unit == pytest.approx(expected["points_per_logit"])
    assert start + found.sum_at_zero == pytest.approx(expected["logit_at_zero_points"])
    for axis in found.axes:
        own = {mark.value: mark.points for mark in axis.marks}
        wanted = expected["axes"][axis.column]
        assert [own[value] for value in wanted["value"]] == pytest.approx(wanted["points"])
    own = {mark.value: mark.points for mark in found.scales["risk"]}
    wanted = dict(zip(*expected["risk_axis"].values(), strict=True))
    for risk in (0.05, 0.1, 0.5, 0.9):
        assert own[risk] == pytest.approx(wanted[risk], abs=1e-4)


FOLLOWED = {"time": "years", "horizon": 1, "formula": "age"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"outcome": "died", "formula": "age*crp"}, '"age" and "crp" are numbers that act'),
        ({"outcome": "died", "formula": "crp", "calibrator": "isotonic"}, "a calibrator"),
        ({"outcome": "died", "features": "age", "model": "tree"}, "--model logistic"),
        ({"outcome": "grade", "formula": "age"}, "classes without an order"),
        ({"outcome": "cause", "positive": 1, **FOLLOWED}, "--model fine-gray"),
        ({"outcome": "status", "strata": "sex", **FOLLOWED}, "each stratum"),
    ],
)
def test_a_model_that_no_total_describes_says_why(patients, options, reason):
    found = fitted(patients, **options)
    assert found.nomogram is None and found.point_score is None
    assert reason in found.why_no_points


def test_fine_and_grays_model_has_one_sum(patients):
    assert fitted(patients, outcome="cause", positive=1, model="fine-gray", **FOLLOWED).point_score


def test_the_points_of_a_straight_effect_are_the_same_at_any_slope():
    values, rows = np.arange(21.0), np.arange(21)

    def items(slope):
        line = Line("drugs", {}, None, values, False, lambda x: slope * x, values, values >= 0)
        return sheet([Part((line,))], rows, slope * values).items

    assert len({str(items(slope)) for slope in np.random.default_rng(0).uniform(0.1, 2, 30)}) == 1
