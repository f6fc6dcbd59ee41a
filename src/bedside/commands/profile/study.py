"""The look at a table before it is modelled."""

from dataclasses import dataclass

import numpy as np

from bedside import progress
from bedside.commands.profile.column import ColumnProfile, profile_column
from bedside.commands.profile.event_curves import EventCurves, event_curves
from bedside.commands.profile.gaps import Gaps, gaps
from bedside.commands.profile.options import ProfileOptions
from bedside.errors import InputError, counted, listing
from bedside.outcomes.kind import Kind, Outcome
from bedside.outcomes.names import IMPLIED_KINDS
from bedside.outcomes.reading import read_outcome
from bedside.outcomes.time_to_event import reading
from bedside.studies import checks
from bedside.studies.checks import Concern
from bedside.studies.features import read_features
from bedside.studies.follow_up import restated_outcomes
from bedside.studies.lists import listed_columns
from bedside.studies.study import Study
from bedside.studies.suspects import suspect_labels
from bedside.studies.table_one import TableOne, table_one
from bedside.tables import Categories, Table, outcome_classes
from bedside.tables.numerals import BUILT_IN_MISSING
from bedside.tables.roles.columns import MEASURED, ColumnType, column_types
from bedside.tables.roles.patients import patient_key
from bedside.unrecorded import Unrecorded
from bedside.validation.sample import Sample

MOST_GROUPS = 20
MOST_CORRELATED = 1000

Stated = tuple[Kind, Outcome]


@dataclass(frozen=True, kw_only=True)
class ProfileStudy(Study):
    n: int
    columns: dict[str, ColumnProfile]
    missingness: Gaps
    concerns: tuple[Concern, ...]
    outcome_column: str | None
    time_to_event: EventCurves | None = None
    table1: Unrecorded[TableOne]


def study_profile(table: Table, options: ProfileOptions) -> ProfileStudy:
    outcome = None if options.outcome is None else table.find(options.outcome, "--outcome")
    by = outcome if options.by is None else table.find(options.by, "--by")
    if stated := _stated_outcome(table, outcome, options):
        classes: Categories | None = stated[0].groups(stated[1])
    else:
        classes = None if outcome is None else _groups(table, outcome, "--outcome")
    groups = classes if by is None or by == outcome else _groups(table, by, "--by")
    followed = None if stated else _follow_up(table, outcome, options)
    excluded = set(listed_columns(table, options.exclude, "--exclude"))
    named = listed_columns(table, options.features, "--features")
    if not (names := [name for name in named or table.names if name not in excluded]):
        raise InputError("--exclude leaves no column to look at.")
    labelled = {
        *listed_columns(table, options.categorical, "--categorical"),
        *filter(None, [outcome, by]),
    }
    if stated and not stated[1].record.labels:
        labelled.discard(stated[1].record.column)
    types = column_types(table, names, labelled, named)

    columns, concerns = {}, []
    for name in progress.steps(names, "Describing columns", len(names)):
        columns[name], found = profile_column(table, name, types[name], name == outcome)
        concerns += found
    concerns += _repeated_patients(table)
    concerns += _between_columns(table, types, columns, outcome, classes, followed, stated)
    warnings = []
    if groups is not None and (ungrouped := int((groups.codes < 0).sum())):
        warnings.append(
            f"Table 1 leaves out {counted(ungrouped, 'row')} in which {listing([by])} is missing."
        )
    curves = None
    if followed is not None:
        compared = (None, None) if by == outcome else (by, groups)
        # Means of censored times mislead, and the curves say what Table 1 would.
        own = (outcome, *followed.other_columns)
        types = {
            name: kind for name, kind in types.items() if name == by or name not in own
        } or types
        curves = event_curves(followed, *compared, options.horizon is not None)
        if unknown := table.rows - int(followed.known.sum()):
            warnings.append(f"The curves leave out {counted(unknown, 'row')} without follow-up.")
    return ProfileStudy(
        n=table.rows,
        columns=columns,
        missingness=gaps(table, columns),
        concerns=tuple(concerns),
        outcome_column=outcome,
        time_to_event=curves,
        table1=table_one(table, types, by, groups),
        warnings=(*warnings, *_gravest(concerns, columns)),
        inputs=(table.origin,),
    )


def _stated_outcome(table: Table, outcome: str | None, options: ProfileOptions) -> Stated | None:
    """Follow-up is read apart, since here it needs no horizon."""
    if options.order is None and options.kind in (None, IMPLIED_KINDS["time"]):
        return None
    if outcome is None:
        raise InputError("--kind and --order need --outcome: the column that they describe.")
    return read_outcome(table, outcome, options)


def _follow_up(table: Table, outcome: str | None, options: ProfileOptions) -> Outcome | None:
    if (options.time, options.horizon, options.censored, options.positive) == (None,) * 4:
        return None
    if outcome is None:
        raise InputError("--time needs --outcome: the column that says how follow-up ended.")
    return reading.read(table, outcome, options, needs_horizon=False)


def _groups(table: Table, name: str, option: str) -> Categories:
    groups = outcome_classes(table, name) if option == "--outcome" else table.categories(name)
    if not 2 <= len(groups.labels) <= MOST_GROUPS:
        is_amount = option == "--outcome" and groups.labels[1:] and table.kind(name) == "number"
        remedy = ", or pass --kind continuous" if is_amount else ""
        raise InputError(
            f"{option}: {listing([name])} has {counted(len(groups.labels), 'value')}. "
            f"Name a column with 2 to {MOST_GROUPS}{remedy}."
        )
    return groups


def _repeated_patients(table: Table) -> list[Concern]:
    if (key := patient_key(table)) is None:
        return []
    message = (
        f"{listing([key.column])} has {counted(key.patients, 'value')} in {key.rows:,} rows, so a "
        "patient may have several rows, which fit and evaluate must be told with --patient."
    )
    return [Concern("repeated_identifier", (key.column,), message)]


def _between_columns(
    table: Table,
    types: dict[str, ColumnType],
    columns: dict[str, ColumnProfile],
    outcome: str | None,
    classes: Categories | None,
    followed: Outcome | None,
    stated: Stated | None,
) -> list[Concern]:
    own = (outcome, *(followed.other_columns if followed else ()))
    names = [name for name in types if types[name] in MEASURED and name not in own]
    if not names:
        return []
    features = read_features(table, names, {name for name in names if types[name] == "category"})
    concerns = checks.constant_columns(features) + checks.coded_categories(features)
    for copies in checks.duplicate_rows(table, features, classes.codes if classes else None):
        # The rest of the message is advice on fitting.
        concerns.append(Concern(copies.kind, (), copies.message.partition(". ")[0] + "."))
    spread = np.nan_to_num([columns[name].sd or 0 for name in names])
    widest = np.sort(np.argsort(-spread, kind="stable")[:MOST_CORRELATED])
    concerns += checks.collinear_pairs(features.only(widest.tolist()))
    if followed is not None:
        time, status = followed.target.y[followed.known].T
        concerns += restated_outcomes(features.take(followed.known), time, status.astype(np.int64))
    elif stated:
        kind, read = stated
        concerns += kind.leaks(Sample(features.take(read.known), read.target.take(read.known)))
    elif classes is not None:
        known = classes.codes >= 0
        concerns += checks.likely_leaks(
            features if known.all() else features.take(known), classes.codes[known]
        )
    return concerns + checks.follow_up_times(table, names)


def _gravest(concerns: list[Concern], columns: dict[str, ColumnProfile]) -> list[str]:
    """What would make a model wrong, and not only weaker."""
    for name, column in columns.items():
        # The table itself warns of a category NA, and names the remedy.
        codes = {k: n for k, n in (column.levels or {}).items() if k.lower() in BUILT_IN_MISSING}
        if told := suspect_labels(name, codes):
            concerns = [concern for concern in concerns if concern not in told]
    said = []
    for kinds, opening in (
        (("impossible", "disguised"), "Some values look like missing ones in disguise: "),
        (("leak",), "Check that these were known when a prediction would be made: "),
        (("duplicates", "repeated_identifier"), ""),
    ):
        if found := [concern for concern in concerns if concern.kind in kinds]:
            said.append(opening + checks.joined(found))
    return said
