"""What a reader must know before trusting a fitted model."""

from collections.abc import Iterator, Mapping
from typing import Any

from bedside.errors import counted, listing
from bedside.outcomes.kind import Kind
from bedside.studies import checks
from bedside.studies.risks import left_aside
from bedside.studies.suspects import suspect_features
from bedside.tables import Table
from bedside.validation.sample import Sample

_MOST_NAMES_READ = 2000


def column_warnings(
    table: Table, kind: Kind, sample: Sample, aside: Mapping[str, str]
) -> Iterator[str]:
    features = sample.features
    if leaks := kind.leaks(sample):
        names = ",".join(leak.columns[0] for leak in leaks[:6])
        yield (
            f"Possible leak: {checks.joined(leaks)} A column that is known only after the moment "
            f"of prediction makes every figure here too good. If so, pass --exclude {names}."
        )
    names_read = features.names[:_MOST_NAMES_READ]
    if times := checks.follow_up_times(table, names_read):
        yield f"{checks.joined(times)} If so, it gives the outcome away: pass it to --exclude."
    if aside:
        yield (
            f"Left aside: {left_aside(aside)}. To use a column all the same, name it with "
            "--categorical, --text or --features."
        )
    if sample.groups is None:
        for name in (name for name, reason in aside.items() if reason == "identifier"):
            if (values := table.text(name).drop_nulls()).n_unique() < len(values):
                yield (
                    f"Values repeat in {listing([name])}. If patients have several rows, the "
                    "validation is flattered by testing on patients that it trained on: name "
                    "their column with --patient."
                )
        yield from (concern.message for concern in checks.duplicate_rows(features, sample.strata))
    if suspects := suspect_features(features):
        yield (
            f"Some values look like missing ones in disguise: {checks.joined(suspects)} They were "
            f"used as they stand. If they are codes, pass --missing {suspects[0].columns[0]}=CODE."
        )
    yield from (concern.message for concern in checks.constant_columns(features))
    yield from (concern.message for concern in checks.coded_categories(features))
    if pairs := checks.collinear_pairs(features):
        yield (
            f"Collinear columns: {checks.joined(pairs, 4)} The {kind.words.prediction}s can "
            "bear this, but their "
            f"{kind.words.ratio or 'coefficient'}s and importance cannot be read one by one."
        )


def size_warning(size: Any, rows: int) -> Iterator[str]:
    if rows < size.needed:
        yield (
            f"The sample is small: by Riley's criteria, a regression with "
            f"{counted(size.parameters, 'parameter')} needs at least {size.needed:,} patients, and "
            f"there are {rows:,}. Expect unstable risks, and validate on new patients before use."
        )
