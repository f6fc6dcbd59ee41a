"""What every kind of outcome must do: be fitted, saved, loaded, applied and evaluated."""

import json

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.outcomes.names import KINDS

# For each kind: the options that read its outcome, and a measure that must beat chance.
READING = {
    "binary": ({"outcome": "died"}, "auc", 0.5),
    "multiclass": ({"outcome": "subtype"}, "auc", 0.5),
    "ordinal": ({"outcome": "subtype", "order": "c,a,b"}, "c", 0.5),
    "continuous": ({"outcome": "harm", "kind": "continuous"}, "r2", 0),
    "time-to-event": ({"outcome": "relapse", "time": "years", "horizon": 1}, "auc", 0.5),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    age, ward = rng.normal(60, 12, rows).round(), rng.choice(["east", "north", "west"], rows)
    harm = (age - 60) / 8 + (ward == "west") + rng.logistic(size=rows)
    columns = {
        "age": np.where(rng.random(rows) < 0.05, np.nan, age),
        "ward": ward,
        "weight": rng.integers(1, 4, rows),
        "harm": harm,
        "died": (harm > 0.5).astype(int),
        "subtype": np.array(["c", "a", "b"])[np.digitize(harm, [-0.7, 1.3])],
    }
    relapse, lost = np.exp(-harm / 2), rng.uniform(0, 4, rows)
    columns |= {"years": np.minimum(relapse, lost), "relapse": (relapse < lost).astype(int)}
    return pl.DataFrame(columns).fill_nan(None)


def fitted(kind, data, **options):
    return bedside.fit(data, features="age,ward", model="ridge", **READING[kind][0], **options)


def evaluated(kind, model, new, **options):
    added = model.predict(new).table
    risks = [name for name in added.columns if name not in (*new.columns, "flags")]
    return bedside.evaluate(added, predictions=risks, **READING[kind][0], **options)


@every_kind
def test_a_saved_model_is_judged_by_evaluate_as_fit_judged_it(kind, tmp_path):
    _, measure, chance = READING[kind]
    new = patients(200, 1)
    result = fitted(kind, patients(200, 0), test=new)
    result.save(tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["outcome"]["kind"] == kind

    loaded = bedside.load(tmp_path / "model.bedside")
    assert loaded.predict(new).table.equals(result.model.predict(new).table)
    assert "Predicted" in loaded.predict(new, explain=True).to_html()
    judged = evaluated(kind, loaded, new, by="ward")
    assert judged.outcome == result.outcome
    ours, theirs = getattr(result.performance, measure), getattr(*judged.models.values(), measure)
    assert vars(theirs) == pytest.approx(vars(ours))
    assert ours.low > chance
    assert [group.level for group in judged.subgroups] == ["east", "north", "west"]
    assert "north" in judged.to_html()
    assert json.loads(judged.to_json())["n"] == 200


@every_kind
def test_a_weight_of_two_is_a_repeated_row(kind):
    measure, new = READING[kind][1], patients(200, 1)
    model = fitted(kind, patients(200, 0), folds=2, repeats=1, weights="weight").model
    repeated = new[np.repeat(np.arange(200), new["weight"])]
    weighted, plain, unweighted = (
        getattr(*each.models.values(), measure)
        for each in (
            evaluated(kind, model, new, weights="weight"),
            evaluated(kind, model, repeated),
            evaluated(kind, model, new),
        )
    )
    assert weighted.value == pytest.approx(plain.value)
    assert weighted.value != pytest.approx(unweighted.value)
    assert weighted.high - weighted.low > 1.2 * (plain.high - plain.low)
