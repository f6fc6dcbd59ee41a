"""`bedside.load`."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import polars as pl

from bedside.commands.predict.function import Prediction, Rows, apply, as_source
from bedside.commands.predict.options import PredictOptions
from bedside.commands.predict.study import check
from bedside.commands.twin import twin
from bedside.errors import counted, listing
from bedside.outcomes.names import kind_named
from bedside.outcomes.saved import LoadedModel, ModelSource, read_model
from bedside.studies.lists import Numbers
from bedside.tables import read_table
from bedside.tables.options import ReadOptions


@dataclass(frozen=True)
class Feature:
    """`type` is "number", "category" or "text". `low` and `high` are a number's training range."""

    name: str
    type: str
    categories: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None


class RiskModel(LoadedModel):
    """A fitted model, ready for new patients. It never changes, so threads can share it."""

    @property
    def outcome(self) -> str:
        return self._saved.outcome

    @property
    def labels(self) -> tuple[str, ...]:
        """The outcome's classes. An event is the second, after its absence or censoring."""
        return self._saved.labels

    @property
    def about(self) -> Mapping[str, Any]:
        """How the model was made, and how well it did."""
        return dict(self._saved.about)

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        columns = self._saved.model.columns
        ranges = zip(columns.names, columns.low.tolist(), columns.high.tolist(), strict=True)
        found = [
            Feature(name, "category", columns.levels[name])
            if name in columns.levels
            else Feature(name, "number", (), *((low, high) if high < math.inf else ()))
            for name, low, high in ranges
        ]
        return (*found, *(Feature(name, "text") for name in columns.texts))

    def _predict(self, data: Rows, options: PredictOptions) -> Prediction:
        return apply(self._saved, data, options)

    @twin(PredictOptions, _predict)
    def predict(
        self,
        data: Rows,
        /,
        *,
        output: str | os.PathLike[str] | None = None,
        name: str = "risk",
        horizon: Numbers | None = None,
        explain: bool = False,
        transpose: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> Prediction:
        """As `bedside.predict`."""

    def contributions(self, data: Rows, /, **reading: Unpack[ReadOptions]) -> pl.DataFrame:
        """For each row and feature, the log-odds or amount that it adds beyond a typical value."""
        model = self._saved.model
        checked = check(self._saved, read_table(as_source(data), **reading))
        shares = model.contributions(checked.features, kind_named(self._saved.kind).explained_score)
        return pl.DataFrame(shares, list(model.columns.all_names), orient="row")

    def __repr__(self) -> str:
        names = self._saved.model.columns.all_names
        return (
            f"Model of {listing([self.outcome])} from {counted(len(names), 'feature')}: "
            f"{listing(names)}."
        )


def load(model: ModelSource | bytes, /) -> RiskModel:
    """Open a model that bedside saved. The file holds no code, and none is run.

    >>> model = load("model.bedside")  # doctest: +SKIP
    >>> model.predict({"age": 71, "sex": "female"}).table["risk"]  # doctest: +SKIP
    """
    return RiskModel(read_model(model))
