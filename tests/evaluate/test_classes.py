"""Which column of risks belongs to which class."""

import numpy as np
import polars as pl
import pytest

import bedside

RISKS = np.random.default_rng(0).dirichlet([1, 1, 1], 200)
FRAME = pl.DataFrame(RISKS, schema=["v", "b", "o"])
CODES = (np.random.default_rng(1).random((200, 1)) > RISKS.cumsum(axis=1)).sum(axis=1)
OPTIONS = {"outcome": "cause", "kind": "multiclass"}


def test_columns_are_not_matched_to_named_classes_by_position():
    frame = FRAME.with_columns(cause=np.array(["viral", "bacterial", "other"])[CODES])
    with pytest.raises(bedside.InputError, match="Call them like risk_bacterial"):
        bedside.evaluate(frame, predictions="v,b,o", **OPTIONS)
    named = frame.rename({"v": "viral", "b": "bacterial", "o": "other"})
    found = bedside.evaluate(named, predictions="viral,bacterial,other", **OPTIONS).models["risk"]
    assert found.accuracy.value == pytest.approx(np.mean(RISKS.argmax(axis=1) == CODES))


def test_numbered_classes_in_the_wrong_order_are_called_worse_than_chance():
    result = bedside.evaluate(FRAME.with_columns(cause=CODES), predictions="b,o,v", **OPTIONS)
    assert "worse than chance" in " ".join(str(result).split())
