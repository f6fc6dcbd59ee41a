import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import bedside
from bedside import InputError
from bedside.commands.curve.study import verdict
from bedside.learners import Logistic
from bedside.metrics.estimate import UNKNOWN, Estimate


def patients(rows, columns=3, strength=1.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    risk = expit(strength * x.sum(axis=1) - 0.5)
    return pl.DataFrame(x).with_columns(y=(rng.random(rows) < risk) * 1)


def quick(frame, **options):
    return bedside.curve(frame, **{"outcome": "y", "model": "logistic", "repeats": 5} | options)


def test_the_command_writes_the_promised_files(run, tmp_path):
    patients(400).write_csv("p.csv")
    done = run("curve", "p.csv", "--outcome", "y", "--model", "ridge", "--repeats", 3, "--out", "c")
    assert done.status == 0, done.err
    runs = pl.read_csv(tmp_path / "c" / "curve.csv")
    header = "model,training_rows,repeat,auc,brier,slope,hosmer_lemeshow_p,seconds"
    assert runs.columns == header.split(",")
    keys = [
        (m, n, r) for m in ("ridge", "logistic") for n in (20, 40, 80, 160, 320) for r in (1, 2, 3)
    ]
    assert runs.select("model", "training_rows", "repeat").rows() == keys
    results = json.loads((tmp_path / "c" / "results.json").read_text())
    last, own = (
        results["models"]["ridge"]["points"][-1],
        runs.filter(model="ridge", training_rows=320),
    )
    assert last["auc"]["value"] == pytest.approx(own["auc"].mean())
    assert last["slope"]["median"] == pytest.approx(own["slope"].median())
    assert last["hosmer_lemeshow_passed"]["value"] == (own["hosmer_lemeshow_p"] > 0.05).mean()
    half = runs.filter(model="ridge", training_rows=160)
    gain = results["models"]["ridge"]["brier_gain"]["value"]
    assert gain == pytest.approx(half["brier"].mean() - own["brier"].mean())
    assert results["models"]["logistic"]["baseline"]
    assert (tmp_path / "c" / "report.html").read_text("utf-8").count("<img") == 5


@pytest.mark.parametrize(
    ("frame", "found", "words"),
    [
        (patients(6000), "flat", "its curve has flattened"),
        (patients(400, 40, 0.3), "rising", "its curve has not flattened"),
        (patients(400, 5, 0), "no signal", "not clearly better than chance"),
    ],
)
def test_it_says_whether_the_curve_has_flattened(frame, found, words):
    result = quick(frame, repeats=15, sizes="25%,50%,100%")
    assert result.models["logistic"].verdict == found
    assert words in " ".join(repr(result).split())
    assert result.models["logistic"].enough_rows == (1200 if found == "flat" else None)


def test_the_rule_of_the_verdict():
    good, small = Estimate(0.8, 0.7, 0.9), Estimate(0.2, 0.1, 0.3)
    assert verdict(good, [small, small]) == "flat"
    assert verdict(good, [small, Estimate(1.5, 0.1, 3)]) == "rising"
    assert verdict(good, [small, Estimate(1.5, -0.1, 3)]) == "unclear"
    assert verdict(good, [small, Estimate(0.9, 0.1, 1.7)]) == "unclear"
    assert verdict(good, [UNKNOWN, small]) == "unclear"
    assert verdict(Estimate(0.55, 0.49, 0.61), [small, small]) == "no signal"


def test_on_a_test_file_the_last_point_is_what_evaluate_gives():
    train, test = patients(200), patients(300, seed=1)
    result = quick(train, test=test, sizes=[50, 200], repeats=20)
    model = Logistic().fit(train.drop("y").to_numpy(), train["y"])
    risks = model.predict_proba(test.drop("y").to_numpy())[:, 1]
    expected = bedside.evaluate(test["y"].to_numpy(), {"m": risks}).models["m"]
    end, last = result.models["logistic"].points[-1], result.tables["curve"].row(-1, named=True)
    assert (result.n, result.test_rows) == (200, 300)
    assert last["slope"] == pytest.approx(expected.slope.value)
    assert last["hosmer_lemeshow_p"] == pytest.approx(expected.hosmer_lemeshow_c.p)
    for ours, theirs in ((end.auc, expected.auc), (end.brier, expected.brier)):
        assert ours.value == pytest.approx(theirs.value)
        # All the repeats are alike here, and the test rows' own uncertainty must remain.
        assert ours.high - ours.low == pytest.approx(theirs.high - theirs.low, rel=0.1)


def test_gains_are_for_a_doubling_whatever_the_sizes():
    model = quick(patients(500), sizes="50,400").models["logistic"]
    first, last = (point.auc.value for point in model.points)
    assert (model.compared_rows, model.auc_gain.value) == (50, pytest.approx((last - first) / 3))


def test_copies_of_a_patient_teach_nothing_about_that_patient():
    noise = patients(80, 4, 0).with_row_index("person")
    copies = pl.concat([noise] * 5)
    options = {"model": "knn", "sizes": "50%,100%"}
    assert quick(copies, exclude="person", **options).models["knn"].points[-1].auc.low > 0.6
    assert quick(copies, patient="person", **options).models["knn"].verdict == "no signal"


def test_sizes_that_a_model_cannot_take_are_empty_and_named():
    result = quick(patients(200, 30, 0.5), sizes="25,160")
    model = result.models["logistic"]
    assert [point.runs for point in model.points] == [0, 5]
    assert result.tables["curve"]["auc"].null_count() == 5
    assert any("could not be fitted in 5 runs, on 25 rows" in text for text in result.warnings)
    assert (model.verdict, model.compared_rows) == ("unclear", None)
    assert "too seldom" in " ".join(repr(result).split())
    with pytest.raises(InputError, match=r"On 28 training rows: .* cannot be fitted to 30 columns"):
        quick(patients(200, 30, 0.5), sizes="25,28")


def test_several_classes_and_unlabelled_rows_have_fewer_measures():
    frame = patients(300, strength=2)
    classes = quick(
        frame.with_columns(y=pl.col("y") + (pl.col("column_0") > 1)),
        model="ridge",
        sizes="50%,100%",
    )
    hidden = frame.with_columns(y=pl.col("y") * (pl.int_range(300) % 2))
    unlabelled = quick(hidden, unlabelled=True, sizes="50%,100%")
    for result, empty, figures in ((classes, 2, 3), (unlabelled, 3, 2)):
        runs = result.tables["curve"]
        assert runs["auc"].mean() > 0.7
        assert sum(column.is_null().all() for column in runs) == empty
        assert result.to_html().count("<img") == figures


def test_each_site_is_tested_equally_often_and_one_without_events_gives_no_auc():
    frame = patients(300).with_columns(place=pl.int_range(300) % 3)
    frame = frame.with_columns(y=pl.col("y") * (pl.col("place") > 0))
    result = quick(frame, site="place", repeats=None, sizes="100,200")
    assert (result.repeats, result.test_rows) == (21, 100)
    assert result.tables["curve"]["auc"].null_count() == 2 * 7
    assert any("In 7 repeats of 21" in text for text in result.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": "100"}, "--sizes takes from 2 to 30"),
        ({"sizes": range(30, 70)}, "--sizes takes from 2 to 30"),
        ({"sizes": "100,500"}, "from 20 to 160, or shares of the latter, not 500"),
        ({"sizes": "1%,100%"}, "not 1%, which is 2 rows"),
        ({"sizes": "50.5,100"}, "whole numbers"),
        ({"sizes": "160,100%"}, "two different sizes"),
        ({"sizes": "few,many"}, '"few" is not a number'),
        ({"repeats": 1}, "--repeats must be a whole number from 2 to 1,000"),
        ({"folds": 3, "holdout": 0.3}, "ask for different validations"),
        ({"holdout": "90%"}, "too small for a curve"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        quick(patients(200), **options)


def test_too_much_work_is_refused():
    with pytest.raises(InputError, match="Pass fewer --repeats"):
        quick(patients(80_000, 1), repeats=1000)


def test_gusto_has_enough_patients_for_a_regression(shared):
    file = shared / "data" / "clinical" / "gusto.csv.gz"
    options = {"outcome": "day30", "features": "age,Killip,sysbp,pulse", "sizes": "1%,50%,100%"}
    model = quick(file, **options).models["logistic"]
    assert model.verdict == "flat"
    assert model.points[0].auc.value < model.points[-1].auc.low
    assert model.points[-1].slope.median == pytest.approx(1, abs=0.1)


def test_a_curve_without_any_slope_is_drawn_and_says_where_it_ends():
    frame = pl.DataFrame({"constant": [1] * 200, "died": [0, 1] * 100})
    result = bedside.curve(frame, outcome="died", model="logistic", sizes="40,80", repeats=3)
    assert "ends at 80 of the file" in result.to_html()


def test_too_few_repeats_do_not_condemn_a_model():
    result = quick(patients(200), repeats=2, sizes="50%,100%")
    model = result.models["logistic"]
    assert model.points[-1].auc.low < 0.5 < 0.7 < model.points[-1].auc.value
    assert model.verdict == "unclear"
    assert "pass more --repeats" in " ".join(repr(result).split())
