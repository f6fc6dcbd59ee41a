"""Keys, copies and codes are questioned; look-alikes pass without a word."""

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.tables import looks_like_identifier, read_table
from bedside.tables.roles.columns import column_types, why_no_feature
from bedside.tables.roles.patients import patient_key

QUICK = {"model": "logistic", "folds": 2, "repeats": 1}


def visits(key="ZQ", patients=60):
    """Three rows of each patient, in no order. The outcome is noise."""
    rng = np.random.default_rng(7)
    own = rng.permutation(np.repeat(np.arange(patients), 3))
    return pl.DataFrame(
        {
            key: rng.choice(10**6, patients, replace=False)[own],
            "stature": rng.normal(170, 9, patients).round(1)[own],
            "crp": rng.lognormal(2, 1, own.size).round(2),
            "died": (np.arange(patients) % 3 == 0)[own].astype(int),
        }
    )


def predicted(rows=120, digits=4):
    rng = np.random.default_rng(3)
    risk = rng.uniform(0.05, 0.95, rows).round(digits)
    return pl.DataFrame({"risk": risk, "died": rng.binomial(1, risk)})


def said(result, words):
    return [text for text in result.warnings if words in text]


def test_a_first_column_whose_values_repeat_is_a_score(tmp_path):
    ages = np.random.default_rng(0).integers(30, 80, 100)
    (path := tmp_path / "bare.data").write_text("".join(f"{a},{int(a > 55)}\n" for a in ages))
    assert bedside.evaluate(path).models["column1"].auc.value == 1
    path.write_text("".join(f"{row},{a},{int(a > 55)}\n" for row, a in enumerate(ages)))
    assert bedside.evaluate(path).columns_left_aside == {"column1": "identifier"}


@pytest.mark.parametrize(("key", "features"), [("ZQ", None), ("patient_id", "stature,crp")])
def test_fit_names_the_key_whichever_columns_are_chosen(key, features):
    result = bedside.fit(visits(key), outcome="died", features=features, **QUICK)
    assert result.features == ("stature", "crp")
    (warning,) = said(result, "60 patients fill 180 rows")
    assert key in warning and "--patient" in warning


@pytest.mark.parametrize("command", ["evaluate", "calibrate", "profile", "discover"])
def test_other_commands_name_the_key_in_their_summary(command):
    options = {"predictions": "crp"} if command == "calibrate" else {}
    result = getattr(bedside, command)(visits(), **options)
    assert any('"ZQ"' in text and "180 rows" in text for text in result.warnings)
    assert '"ZQ"' in str(result)


def test_an_option_brings_a_column_back():
    data = visits()
    assert "ZQ" in bedside.fit(data, outcome="died", features="ZQ,crp", **QUICK).features
    assert "ZQ" in bedside.evaluate(data, predictions="ZQ").models
    assert bedside.profile(data, features="ZQ").columns["ZQ"].type == "number"


def test_measurements_with_a_shared_floor_are_no_key():
    rng = np.random.default_rng(1)
    present = rng.random(200) < 0.7
    peaks = {f"f{k}": present * rng.integers(1, 200, 200) for k in range(8)}
    assert patient_key(read_table(pl.DataFrame(peaks | {"noise": rng.random(200)}))) is None


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%d%b%Y", "%b %d, %Y"])
@pytest.mark.parametrize("rows", [15, 90])
def test_dates_that_all_differ_are_dates(spelling, rows):
    days = pl.Series("seen", 18000 + 3 * np.arange(rows)).cast(pl.Date).dt.strftime(spelling)
    table = read_table(days.to_frame())
    assert not looks_like_identifier(table, "seen")
    assert column_types(table, ["seen"])["seen"] == why_no_feature(table, "seen") == "date"


def test_pasted_rows_draw_a_warning_and_coincidences_do_not():
    data = predicted()
    for pasted in (pl.concat([data] * 3).sort("risk"), pl.concat([data, data[:30]])):
        assert said(bedside.evaluate(pasted.with_row_index("id")), "repeat an earlier row")
    for digits in (1, 2):
        assert not said(bedside.evaluate(predicted(600, digits)), "repeat an earlier row")


def test_a_marker_below_one():
    data = predicted().select(pl.col("risk").alias("troponin") / 5, "died")
    as_risk, as_score = bedside.evaluate(data), bedside.evaluate(data, scores="troponin")
    assert said(as_risk, "--scores troponin") and not said(as_score, "--scores")
    assert not as_score.models["troponin"].is_risk
    assert as_score.models["troponin"].auc == as_risk.models["troponin"].auc
    assert not said(bedside.evaluate(predicted()), "--scores")


def test_series_are_paired_by_index():
    pd = pytest.importorskip("pandas")
    y = pd.Series([0, 0, 1, 1], list("abcd"))
    risk = pd.Series([0.9, 0.8, 0.2, 0.1], list("dcba"))
    assert bedside.evaluate(y, risk).models["risk"].auc.value == 1
    assert bedside.evaluate(y, {"m": risk}).models["m"].auc.value == 1
    assert bedside.evaluate(y, risk.to_numpy()).models["risk"].auc.value == 0
    with pytest.raises(bedside.InputError, match="different members"):
        bedside.evaluate(y, risk.set_axis(list("dcbx")))


def test_a_code_is_questioned_and_a_count_of_zero_is_not():
    counts = np.repeat(np.arange(10), [120, 280, 240, 150, 80, 30, 12, 5, 2, 1])
    assert not said(bedside.profile(pl.DataFrame({"illnesses": counts})), "disguise")
    coded = pl.DataFrame({"score": np.r_[counts, 999, 999], "died": np.arange(922) % 2})
    assert "999 in 2 rows" in said(bedside.evaluate(coded), "disguise")[0]


@pytest.mark.parametrize("options", [{}, {"time": "days", "horizon": 50}])
def test_few_events_are_counted_in_patients(options):
    data = predicted(80).with_row_index("person").with_columns(days=90 - 80 * pl.col("died"))
    options |= {"outcome": "died", "predictions": "risk", "patient": "person", "bootstrap": 20}
    result = bedside.evaluate(pl.concat([data] * 5), **options)
    assert result.events > 100
    assert said(result, f"only {data['died'].sum()} patients with an event")
