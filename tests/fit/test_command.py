import json

import numpy as np
import polars as pl
import pytest

import bedside

QUICK = {"outcome": "died", "model": "ridge", "folds": 3, "repeats": 1}
FLAGS = ("--outcome", "died", "--model", "ridge", "--folds", 3, "--repeats", 1)


def test_the_files_and_what_is_never_overwritten(run, tmp_path, patients):
    patients().rename({"age": "<b>age"}).write_csv("in.csv")
    assert (
        run("fit", "in.csv", *FLAGS, "--out", "out", "--thresholds", 0.2, "--by", "ward").status
        == 0
    )
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names >= {"model.bedside", "out_of_fold.csv", "report.html", "results.json"}
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert results["features"] == ["<b>age", "ward", "crp"]
    assert list(results["models"]) == ["ridge", "logistic", "event_rate"]
    assert next(iter(results["importance"])) == "<b>age"
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<b>age" not in page and "TRIPOD+AI" in page and "Odds ratio" in page
    again = run("fit", "in.csv", *FLAGS, "--out", "out")
    assert again.status == 2 and "--overwrite" in again.err


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pl.col("died") * 9 + pl.col("age") / 100, 'Possible leak: "x"'),
        (pl.format("P{}", pl.int_range(1000, 1300)), 'Left aside: "x" (identifier)'),
        (pl.lit(4), 'Only one value occurs in 1 column: "x"'),
        (pl.col("age") * 2 + 1, "Collinear columns"),
        (pl.int_range(300) % 3 + 1, "--categorical x"),
    ],
)
def test_doubtful_columns_are_named(patients, column, message):
    result = bedside.fit(patients(gaps=False).with_columns(x=column), **QUICK)
    assert message in " ".join(result.warnings)
    assert "x" in (*result.features, *result.columns_left_aside)


def test_doubtful_rows_are_counted(patients):
    frame = patients(60, gaps=False)
    unknown = frame.head(2).with_columns(died=None)
    result = bedside.fit(pl.concat([frame, frame.head(9), unknown]), **QUICK)
    told = " ".join(result.warnings)
    assert "9 rows repeat" in told and "Riley" in told and "Left out 2 rows" in told
    assert result.n == 69


def test_patients_who_differ_in_unused_columns_are_no_copies():
    rng = np.random.default_rng(0)
    age = rng.integers(20, 90, 200)
    frame = pl.DataFrame({"age": age, "smoked": age - 18, "died": rng.integers(2, size=200)})
    frame = frame.with_columns(entered=rng.random(200))
    options = QUICK | {"features": "age,smoked"}
    assert "rows repeat" in " ".join(bedside.fit(frame, **options).warnings)
    told_apart = frame.with_columns(pulse=rng.integers(50, 150, 200))
    assert "rows repeat" not in " ".join(bedside.fit(told_apart, **options).warnings)


def test_intervals_say_how_they_were_made(patients):
    options = QUICK | {"model": "logistic"}
    assert "imputed afresh" in bedside.fit(patients(), **options).equation.intervals
    selected = bedside.fit(patients(gaps=False), **options, select="t-test")
    assert "too narrow" in " ".join(selected.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "dead"}, "no column"),
        ({"outcome": "age"}, "at most 20 classes"),
        ({"outcome": "ward", "model": "lasso"}, "takes only two classes"),
        ({"features": "age,died"}, "cannot be a feature"),
        ({"model": "magic"}, "does not know"),
        ({"model": "bsvm"}, "add --unlabelled"),
        ({"holdout": 0.2}, "different validations"),
        ({"folds": 100, "outcome": "ward"}, "too many"),
        ({"prevalence": 2}, "between 0 and 1"),
    ],
)
def test_bad_options_are_named(patients, options, message):
    with pytest.raises(bedside.InputError, match=message):
        bedside.fit(patients(), **QUICK | options)


def test_unlabelled_rows_may_be_zero_minus_one_or_empty(patients):
    frame = patients(gaps=False).with_columns(died=pl.col("died") * (pl.int_range(300) % 2))
    options = QUICK | {"model": "auto", "unlabelled": True}
    first, *others = (
        bedside.fit(frame.with_columns(pl.col("died").replace(0, code)), **options)
        for code in (0, -1, None)
    )
    review = first.tables["review"]
    assert all(other.tables["review"].equals(review) for other in others)
    assert review.height == (frame["died"] == 0).sum()
    assert review["risk"].is_sorted(descending=True) and review["risk"].is_between(0, 1).all()
    assert review["expected_found"].to_numpy() == pytest.approx(review["risk"].cum_sum())
    results = first.to_dict()
    assert results["performance"] is None and '"auc"' not in json.dumps(results)
    assert "random sample" in first.to_html()


def test_several_classes(patients):
    frame = patients().with_columns(
        died=(pl.col("age") // 10).clip(5, 7).replace_strict([5, 6, 7], list("abc"))
    )
    result = bedside.fit(frame, **QUICK)
    assert result.outcome.kind == "multiclass" and list(result.performance.classes) == list("abc")
    assert result.performance.auc.value > 0.95
    risks = result.model.predict(frame).table.select("risk_a", "risk_b", "risk_c")
    assert risks.sum_horizontal().to_numpy() == pytest.approx(1)
    assert "confusion" in result.to_html().lower()


def test_genes_in_rows_give_the_same_model(run, tmp_path):
    rng = np.random.default_rng(0)
    died, samples = np.arange(40) % 2, [f"S{n}" for n in range(40)]
    values = rng.normal(size=(40, 60)).round(3) + 2 * np.outer(died, np.arange(60) == 7)
    plain = pl.DataFrame(values, [f"g{n}" for n in range(60)], orient="row")
    turned = plain.transpose(include_header=True, header_name="gene", column_names=samples)
    turned.write_csv("genes.csv")
    outcomes = pl.DataFrame({"sample": samples, "died": died}).reverse()
    options = QUICK | {"select": "t-test"}
    expected = bedside.fit(plain.with_columns(died=died), **options)
    found = bedside.fit("genes.csv", transpose=True, outcomes=outcomes, **options)
    assert found.tables["out_of_fold"].equals(expected.tables["out_of_fold"])
    assert found.selection.frequency["g7"] == 1 and "g7" in found.to_html()
    with pytest.raises(bedside.InputError, match=r'1 sample .*"S0"'):
        bedside.fit("genes.csv", transpose=True, outcomes=outcomes.head(39), **options)


def test_text_shows_its_telling_terms(patients):
    frame = patients(gaps=False)
    words = np.random.default_rng(0).choice(["cough", "rash", "fall", "pain"], (300, 2))
    notes = [
        f"{a} {b}{' Sepsis' * died}" for (a, b), died in zip(words, frame["died"], strict=True)
    ]
    result = bedside.fit(frame.with_columns(note=pl.Series(notes)), **QUICK, text="note")
    assert "sepsis" in next(iter(result.strongest_terms))
    best = 0.95 * (1 - frame["died"].mean())
    assert result.reading_saved.value == pytest.approx(best, abs=0.01)


def test_the_worst_leaks_of_support2_are_named(clinical):
    rows = pl.read_csv(clinical / "support2.csv.gz", infer_schema=False).head(1500)
    result = bedside.fit(rows, **QUICK | {"outcome": "hospdead", "model": "naive-bayes"})
    (leaks,) = (text for text in result.warnings if text.startswith("Possible leak"))
    assert f'<p class="grave">Warning: {leaks[:14]}' in result.to_html()
    assert '"d.time"' in leaks and '"sfdm2"' in leaks
