import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import bedside
from bedside.commands.cluster.methods import silhouettes

TRUTH = np.arange(120) % 3


def subtypes():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(120, 6)) + 6 * np.eye(3).repeat(2, axis=1)[TRUTH]
    values[rng.random(values.shape) < 0.03] = np.nan
    frame = pl.DataFrame(values.round(2), list("abcdef")).fill_nan(None)
    return frame.with_columns(sex=rng.choice(["female", "male"], 120))


@pytest.mark.parametrize("method", ["k-means", "ward", "mixture"])
def test_subtypes_are_found_in_mixed_data_with_gaps(method, run):
    subtypes().write_csv("in.csv")
    result = bedside.cluster("in.csv", method=method)
    assert (result.k, result.structure) == (3, True) and result.stability > 0.9
    rows = result.tables["clusters"]
    assert rows.columns == [*subtypes().columns, "cluster"]
    assert adjusted_rand_score(TRUTH, rows["cluster"]) > 0.95


def test_one_skewed_and_correlated_cloud_is_no_evidence_of_subtypes(run):
    values = np.random.default_rng(0).normal(size=(150, 4)).cumsum(axis=1)
    pl.DataFrame(np.exp(values / 3).round(3)).write_csv("in.csv")
    done = run("cluster", "in.csv", "--out", "out")
    assert "no better than those of data with no structure" in " ".join(done.out.split())


def test_silhouettes_match_scikit_learn():
    points = np.random.default_rng(0).normal(size=(120, 3))
    assert silhouettes(points, [TRUTH])[0] == pytest.approx(silhouette_samples(points, TRUTH))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (subtypes().head(5), {}, "10 rows or more"),
        (subtypes(), {"clusters": 1}, "--clusters must be"),
        (subtypes().rename({"a": "cluster"}), {}, "--name"),
    ],
)
def test_what_cannot_be_clustered_is_refused(frame, options, message):
    with pytest.raises(bedside.InputError, match=message):
        bedside.cluster(frame, **options)
