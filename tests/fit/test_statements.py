"""What `fit` says of its model is true of the model that it fitted."""

import numpy as np
import polars as pl
import pytest

import bedside

QUICK = {"outcome": "y", "folds": 2, "repeats": 1}


def test_riley_counts_every_coefficient():
    rng = np.random.default_rng(0)
    data = pl.DataFrame({"a": rng.normal(size=200), "ward": rng.choice(list("pqrs"), 200)})
    data = data.with_columns(y=rng.integers(0, 2, 200))
    result = bedside.fit(data, model="splines", **QUICK)
    # A straight line for `a` and three wards would make four.
    assert result.sample_size.parameters > 4
    assert bedside.fit(data, model="logistic", **QUICK).sample_size.parameters == 4


@pytest.mark.parametrize("patient", [None, "person"])
def test_methods_name_firth_when_it_was_used(patient, monkeypatch):
    monkeypatch.setattr("bedside.validation.held_out_measures.PATIENT_REPLICATES", 20)
    x = np.linspace(-1, 1, 60)
    data = pl.DataFrame({"person": np.arange(60) // 2, "x": x, "y": (x > 0).astype(int)})
    result = bedside.fit(data, features="x", model="logistic", patient=patient, **QUICK)
    (methods,) = (each for each in result._document().sections if each.title == "Methods")
    assert "The model was Firth's logistic regression" in methods.blocks[0].text
