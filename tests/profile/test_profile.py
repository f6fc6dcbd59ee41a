import json

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.studies.suspects import suspect_numbers


def patients(rows=400):
    rng = np.random.default_rng(0)
    died = rng.random(rows) < 0.3
    columns = {
        "id": [f"P{n:04}" for n in range(rows)],
        "age": rng.normal(60 + 6 * died, 10).round(),
        "smoker": np.where(rng.random(rows) < 0.3 + 0.2 * died, "yes", "no"),
        "crp": np.where(rng.random(rows) < 0.2, np.nan, rng.lognormal(2, 1, rows).round(1)),
        "died": died.astype(int),
    }
    return pl.DataFrame(columns).fill_nan(None)


def test_columns_are_described_and_no_identifier_is_shown(run, tmp_path):
    frame = patients()
    frame.write_csv("in.csv")
    assert run("profile", "in.csv", "--outcome", "died", "--out", "out").status == 0
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    types = [column["type"] for column in results["columns"].values()]
    assert types == ["identifier", "number", "binary", "number", "binary"]
    crp = results["columns"]["crp"]
    assert (crp["missing"], crp["distinct"]) == (
        frame["crp"].null_count(),
        frame["crp"].n_unique() - 1,
    )
    assert (crp["mean"], crp["median"]) == pytest.approx(
        (frame["crp"].mean(), frame["crp"].median())
    )
    assert results["concerns"] == [] and (tmp_path / "out" / "table1.csv").exists()
    assert "P0001" not in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_standardised_differences_follow_their_definition():
    frame = patients()
    rows = bedside.profile(frame, by="died").table1.characteristics
    found = {row.name: abs(row.difference.value) for row in rows}
    groups = frame.group_by("died").agg(
        mean=pl.col("age").mean(), var=pl.col("age").var(), share=(pl.col("smoker") == "yes").mean()
    )
    means, variances, shares = groups.drop("died").to_numpy().T
    assert found["age"] == pytest.approx(np.ptp(means) / np.sqrt(variances.mean()))
    assert found["smoker"] == pytest.approx(
        np.ptp(shares) / np.sqrt(np.mean(shares * (1 - shares)))
    )


def first_rows(value, column):
    return pl.when(pl.int_range(400) < 5).then(pl.lit(value)).otherwise(column)


@pytest.mark.parametrize(
    ("name", "column", "kind"),
    [
        ("pulse", first_rows(0, pl.col("age")), "impossible"),
        ("age", first_rows(999, pl.col("age")), "disguised"),
        ("smoker", first_rows("unknown", pl.col("smoker")), "disguised"),
        ("months", pl.col("age") * 12, "collinear"),
        ("bill", pl.col("died") * 99 + pl.col("age"), "leak"),
        ("id", first_rows("P0000", pl.col("id")), "repeated_identifier"),
    ],
)
def test_what_is_doubtful_is_named(name, column, kind):
    result = bedside.profile(patients().with_columns(column.alias(name)), outcome="died")
    assert any(c.kind == kind and name in c.columns for c in result.concerns)


@pytest.mark.parametrize(("file", "column"), [("heart_uci.csv", "chol"), ("gusto.csv.gz", "pulse")])
def test_the_zeros_of_real_files_are_found(shared, file, column):
    assert f'"{column}" is 0' in " ".join(bedside.profile(shared / "data/clinical" / file).warnings)


def test_ten_thousand_columns_make_a_short_report():
    values = np.random.default_rng(0).normal(size=(30, 10_000))
    result = bedside.profile(pl.DataFrame(values).with_columns(y=np.arange(30) % 2), outcome="y")
    assert len(result.columns) == 10_001 and result.to_html().count("<tr") < 500


@pytest.mark.parametrize(
    ("usual", "codes", "said"),
    [
        (range(40, 120), [888, 999], "888 or 999 in 2 rows"),
        (range(1, 3), [7, 9], "7 or 9 in 2 rows"),
        (range(2, 12), [97, 98, 99], "97, 98 or 99 in 3 rows"),
        (range(30), [-9, -8], "-9 or -8 in 2 rows"),
        (range(18, 90), [-3, -1], "-3 or -1 in 2 rows"),
        (range(-5, 5), [-999, -888], "-999 or -888 in 2 rows"),
        (range(7), [7, 8, 9], None),
        (range(60, 97), [97, 98, 99], None),
        (range(4), [-3, -2, -1], None),
        (range(85, 92), [96, 97, 98, 99], None),
        (range(20, 62), [77, 88], None),
        (range(3), [-5, -4], None),
    ],
)
def test_codes_for_missing_do_not_hide_each_other(usual, codes, said):
    values = np.sort([*usual, *usual, *codes]).astype(float)
    found = suspect_numbers("x", values, len(set(values)))
    assert [said in concern.message for concern in found] == [True] * bool(said)


def test_na_among_words_is_told_once():
    rows = {"sex": ["m", "f", "NA"] * 8, "y": ["dead", "alive", "alive", "NA"] * 6, "x": range(24)}
    found = bedside.profile(pl.DataFrame(rows), outcome="y")
    assert found.columns["y"].missing == 6
    assert [sum(name in text for text in found.warnings) for name in ('"sex"', '"y"')] == [1, 1]
