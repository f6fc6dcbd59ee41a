"""Apply a saved model to new rows, noting where they are unlike those that it was learnt from."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, listing, shorten
from bedside.modelfile import SavedModel
from bedside.outcomes.kind import Kind
from bedside.outcomes.names import kind_named
from bedside.studies import doubts
from bedside.studies.doubts import Checked
from bedside.studies.formulas.undefined import refuse_undefined
from bedside.studies.lists import Numbers, listed
from bedside.studies.matching import Matched, match_features
from bedside.studies.risks import read_scores
from bedside.studies.study import GraveWarning, OutcomeRecord, Study
from bedside.studies.unlisted_levels import check_levels
from bedside.tables import Origin, Table
from bedside.unrecorded import Unrecorded

REASONS = 3
MOST_HORIZONS = 120
RISK_EDGES = np.linspace(0, 1, 1001)
_ABOUT = (
    "command",
    "model",
    "description",
    "source",
    "n",
    "class_counts",
    "unlabelled",
    "weighted",
    "validation",
    "auc",
    "validated",
    "follow_up",
)
_MOST_FLAGS_SPELLED = 8


@dataclass(frozen=True, kw_only=True)
class PredictionStudy(Study):
    """Of predictions that are no risks, the particular is `mean_prediction`."""

    outcome: OutcomeRecord
    n: int
    mean_risk: dict[str, float]
    """By new column of risks."""
    flagged: int
    """The rows with any of the three doubts that follow, which are counted by column."""
    unseen_categories: dict[str, int]
    outside_range: dict[str, int]
    unexpected_gaps: dict[str, int]
    incomplete: int
    """The rows with any missing value."""
    about_model: dict[str, Any]
    table: Unrecorded[pl.DataFrame | None]
    """The input's rows and the new columns, unless they were written to a file."""
    histograms: Unrecorded[dict[str, Integers]]
    """By new column of risks: the rows between each two of `RISK_EDGES`."""
    amounts: Unrecorded[Floats]
    """The predictions, where they are no risks."""
    outcome_column: Unrecorded[str | None]
    """The input's own name for the model's outcome, if it has any values of it."""


@dataclass
class InputSurvey(doubts.DoubtCounts):
    """Counts over all the chunks of a file."""

    other_horizons: tuple[SavedModel, ...] = ()
    origin: Origin | None = None
    outcome_column: str | None = None
    flagged: int = 0
    incomplete: int = 0
    histograms: dict[str, Integers] = field(default_factory=dict)
    risk_sums: dict[str, float] = field(default_factory=dict)
    amounts: list[Floats] = field(default_factory=list)

    def add(self, table: Table, checked: Checked) -> None:
        super().add(table, checked)
        self.origin = table.origin
        self.flagged += int(checked.flagged.sum())
        self.incomplete += int(checked.missing.any(axis=1).sum())

    def look_for_outcome(self, saved: SavedModel, table: Table) -> None:
        if (column := table.has(saved.outcome)) and table.kind(column) != "empty":
            self.outcome_column = column

    def add_predictions(self, saved: SavedModel, predicted: pl.DataFrame) -> None:
        if not kind_named(saved.kind).words.is_risk:
            self.amounts.append(predicted.to_series().drop_nulls().to_numpy())
            return
        for column in predicted:
            known = column.drop_nulls().to_numpy()
            counts = np.histogram(known, RISK_EDGES.size - 1, (0, 1))[0]
            self.histograms[column.name] = counts + self.histograms.get(column.name, 0)
            self.risk_sums[column.name] = float(known.sum()) + self.risk_sums.get(column.name, 0)

    def study(self, saved: SavedModel, table: pl.DataFrame | None) -> PredictionStudy:
        assert self.origin is not None
        amounts = np.concatenate([np.empty(0), *self.amounts])
        return PredictionStudy(
            particulars={"mean_prediction": float(amounts.mean())} if amounts.size else {},
            amounts=amounts,
            outcome_column=self.outcome_column,
            inputs=(self.origin,),
            warnings=tuple(dict.fromkeys(self.warnings(saved))),
            outcome=kind_named(saved.kind).saved_record(saved),
            n=self.rows,
            mean_risk={
                name: self.risk_sums[name] / int(counts.sum()) if counts.any() else math.nan
                for name, counts in self.histograms.items()
            },
            flagged=self.flagged,
            unseen_categories=dict(self.doubts["unseen"]),
            outside_range=dict(self.doubts["outside"]),
            unexpected_gaps=dict(self.doubts["unexpected"]),
            incomplete=self.incomplete,
            about_model={key: saved.about[key] for key in _ABOUT if key in saved.about},
            table=table,
            histograms=self.histograms,
        )

    def warnings(self, saved: SavedModel) -> Iterator[str]:
        noun = kind_named(saved.kind).words.prediction
        of_gaps = "Rows without a score have no risk" if "scores" in saved.about else doubts.FILLED
        if not saved.model.encoding.fills_gaps:
            of_gaps = f"A published model gives no {noun} where a value is missing"
        columns = saved.model.columns
        if saved.about.get("percent"):
            columns = replace(columns, low=100 * columns.low, high=100 * columns.high)
        yield from self.sentences(columns, noun, of_gaps)
        if saved.about.get("places") and any(2 * n[-1] > n.sum() for n in self.histograms.values()):
            yield GraveWarning(
                "Most of the risks are all but 1. Check the units, whether the paper centres or "
                "scales its terms, and whether its numbers are ratios."
            )
        for model in (saved, *self.other_horizons):
            yield from kind_named(saved.kind).horizon_warnings(model)
        if saved.about.get("unlabelled"):
            yield (
                "The model was learnt from confirmed positives and unlabelled rows, so its risks "
                "rest on an assumed prevalence. Their order is surer than their size."
            )


def at_horizons(saved: SavedModel, horizons: Numbers | None) -> dict[str, SavedModel]:
    """By each horizon as it was typed."""
    if horizons is not None and not isinstance(horizons, str):
        horizons = ",".join(map(str, horizons if isinstance(horizons, Iterable) else [horizons]))
    if len(typed := listed(horizons)) > MOST_HORIZONS:
        raise InputError(f"--horizon takes at most {MOST_HORIZONS} times, not {len(typed):,}.")
    return {each: kind_named(saved.kind).at_horizon(saved, each) for each in typed}


def check(saved: SavedModel, table: Table) -> Checked:
    columns, places = saved.model.columns, saved.about.get("places")
    table = table.with_value_labels(saved.about.get("value_labels", {}))
    # A paper does not say which of its columns are flags, so any of them may be.
    flags = columns.names if places else saved.about.get("zero_or_one", ())
    matched = match_features(table, columns.names, columns.levels, columns.texts, places, flags)
    if places:
        check_levels(table, matched, places)
    if saved.about.get("scores") == "risk":
        risks = replace(matched.features, values=_risks_to_repair(saved, table))
        matched = replace(matched, features=risks)
    refuse_undefined(table, saved.model.encoding, matched.features)
    return doubt(saved, matched)


def doubt(saved: SavedModel, matched: Matched) -> Checked:
    return doubts.doubt(saved.model.columns, saved.about.get("columns_with_gaps", ()), matched)


def predicted_columns(saved: SavedModel, checked: Checked, name: str) -> pl.DataFrame:
    predictions = saved.model.risks(checked.features)
    columns = kind_named(saved.kind).prediction_columns(saved.labels, predictions, name)
    return pl.DataFrame(columns).fill_nan(None)


def remark_columns(
    saved: SavedModel, checked: Checked, name: str, *, explain: bool, flags: bool
) -> pl.DataFrame:
    model, features = saved.model, checked.features
    columns: dict[str, object] = {}
    prefix, kind = "" if name == "risk" else f"{name}_", kind_named(saved.kind)
    if explain:
        if (bounds := model.intervals(features)) is not None:
            columns |= {f"{name}_low": bounds[0], f"{name}_high": bounds[1]}
        if (neighbours := model.neighbours(features)) is not None:
            columns[f"{prefix}neighbours"] = neighbours
        shares = np.nan_to_num(model.contributions(features, kind.explained_score))
        names = pl.Series(model.columns.all_names)
        order = np.argsort(-np.abs(shares), axis=1, kind="stable")[:, :REASONS]
        for rank, places in enumerate(order.T, 1):
            share = shares[np.arange(places.size), places]
            nothing = np.flatnonzero(np.abs(share) < 1e-12)
            reason = f"{prefix}reason_{rank}"
            columns[reason] = names.gather(places).scatter(nothing, None)
            columns[f"{reason}_{reason_unit(kind)}"] = pl.Series(share).scatter(nothing, None)
    if flags:
        columns[f"{prefix}flags"] = _flags(checked)
    return pl.DataFrame(columns).fill_nan(None)


def reason_unit(kind: Kind) -> str:
    return "log_odds" if kind.words.is_risk else "change"


def refuse_taken_names(table: Table, added: pl.DataFrame) -> None:
    own = {name.casefold() for name in table.names}
    if taken := [name for name in added.columns if name.casefold() in own]:
        raise InputError(
            f"{table.origin.name} has a column {listing(taken[:1])} already. "
            "Choose another name for the new risks with --name."
        )


def _risks_to_repair(saved: SavedModel, table: Table) -> np.ndarray:
    name = table.find(saved.model.columns.names[0], "")
    percent = bool(saved.about.get("percent"))
    read = read_scores(table, name, percent)
    if not read.is_risk:
        top = 100 if percent and not table.is_percent(name) else 1
        row = int(((read.values < 0) | (read.values > top)).argmax())
        raise InputError(
            f"{table.where(row, name)}: {read.values[row]:g} is not a risk from 0 to {top}, which "
            "is what this model repairs. Put the column on that scale."
        )
    return read.values[:, None]


def _flags(checked: Checked) -> pl.Series:
    names, rows = checked.features.names, np.flatnonzero(checked.flagged)
    texts = []
    for row in rows:
        found = [
            (at, kind) for kind, cells in checked.doubts.items() for at in cells[row].nonzero()[0]
        ]
        spelled = [
            f"{shorten(names[at])} {doubts.PHRASES[kind]}"
            for at, kind in found[:_MOST_FLAGS_SPELLED]
        ]
        more = len(found) - len(spelled)
        texts.append(" | ".join([*spelled, f"{more:,} more"] if more else spelled))
    empty = pl.repeat(None, len(checked.features), dtype=pl.String, eager=True)
    return empty.scatter(rows, texts) if texts else empty
