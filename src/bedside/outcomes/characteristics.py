"""Table 1 of the rows that a model was learnt from or judged on."""

from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.fitted.features import Features
from bedside.outcomes.kind import Kind
from bedside.studies.study import OutcomeRecord
from bedside.studies.table_one import TableOne, describe
from bedside.tables import Categories, Table
from bedside.tables.categories import of_numbers
from bedside.tables.codebook import Labels
from bedside.tables.roles.columns import MEASURED, column_types
from bedside.targets import Target

MOST_DESCRIBED = 40
_MOST_GROUPS = 4


def by_outcome(kind: Kind, record: OutcomeRecord, target: Target) -> tuple[str | None, Categories]:
    """One group, unless the outcome is a few classes: censored times and amounts make none."""
    if kind.has_classes and len(record.labels) <= _MOST_GROUPS:
        return record.column, Categories(target.y.astype(np.int64), record.labels)
    return None, Categories(np.zeros(len(target), np.int64), ())


def of_features(
    features: Features, first: Iterable[str], labels: Labels, by: str | None, groups: Categories
) -> TableOne:
    """Of many columns, those that are `first` are taken."""
    place = {name: at for at, name in enumerate(features.names)}
    ranked = dict.fromkeys(name for name in (*first, *features.names) if name in place)
    columns: dict[str, Floats | Categories] = {}
    for name in sorted(islice(ranked, MOST_DESCRIBED), key=place.__getitem__):
        values = columns[name] = np.ascontiguousarray(features.values[:, place[name]])
        if name in features.levels:
            codes = np.nan_to_num(values, nan=-1).astype(np.int64)
            columns[name] = Categories(codes, features.levels[name])
        elif _are_codes(values, labels.levels.get(name, {})):
            columns[name] = of_numbers(values)
    return describe(columns.items(), by, groups)


def of_predictions(
    table: Table,
    kept: Flags,
    predictions: Mapping[str, Floats],
    named: Iterable[str],
    taken: Iterable[str | None],
    grouping: tuple[str | None, Categories],
) -> TableOne:
    """The `named` columns, any others that have labels and are not `taken`, and the predictions."""
    labels, out = table.origin.labels, {*taken, *predictions}
    names = [name for name in dict.fromkeys((*named, *labels.full)) if name not in out]
    names = [name for name in names[:MOST_DESCRIBED] if table.kind(name) != "mixed"]
    columns: dict[str, Floats | Categories] = {}
    rows = table.take(kept) if names else table
    for name, held in column_types(rows, names).items():
        if held == "number" and not _are_codes(rows.numbers(name), labels.levels.get(name, {})):
            columns[name] = rows.numbers(name)
        elif held in MEASURED:
            columns[name] = rows.categories(name)
    single = ((name, values) for name, values in predictions.items() if values.ndim == 1)
    return describe([*columns.items(), *islice(single, MOST_DESCRIBED - len(columns))], *grouping)


def _are_codes(values: Floats, meanings: Mapping[str, str]) -> bool:
    """Two values, or none without a label. A label for 99 alone leaves the rest as amounts."""
    present = values[~np.isnan(values)]
    if present.size and ((present == present.min()) | (present == present.max())).all():
        return True
    return bool(meanings) and set(of_numbers(values).labels) <= meanings.keys()
