"""What a reader must know before trusting a fitted model."""

from collections.abc import Iterator, Mapping
from typing import Any

from bedside.errors import counted
from bedside.outcomes.kind import Kind
from bedside.studies import checks
from bedside.studies.repeats import several_rows_each
from bedside.studies.risks import left_aside_sentence
from bedside.studies.study import GraveWarning
from bedside.studies.suspects import disguised, suspect_codes, suspect_features
from bedside.tables import Table
from bedside.validation.sample import Sample

_MOST_NAMES_READ = 2000


def column_warnings(
    table: Table, kind: Kind, sample: Sample, aside: Mapping[str, str], roles: Mapping[str, str]
) -> Iterator[str]:
    """`roles` has the columns that are no features, and the option that says so."""
    features = sample.features
    outcome = [name for name, option in roles.items() if option == "--outcome"]
    if leaks := kind.leaks(sample):
        names = ",".join(leak.columns[0] for leak in leaks[:6])
        yield GraveWarning(
            f"Possible leak: {checks.joined(leaks)} A column that is known only after the moment "
            f"of prediction makes every figure here too good. If so, pass --exclude {names}."
        )
    names_read = features.names[:_MOST_NAMES_READ]
    if times := checks.follow_up_times(table, names_read):
        yield GraveWarning(
            f"{checks.joined(times)} If so, it gives the outcome away: pass it to --exclude."
        )
    if aside:
        yield left_aside_sentence(aside, "--features, or name it with --text")
    if sample.groups is None:
        harm = "The validation is flattered by testing on patients that it trained on"
        yield from several_rows_each(table, f"{harm}: name their column with --patient.", roles)
        outcomes = sample.target.y.reshape(len(sample), -1)[:, 0]
        yield from (concern.message for concern in checks.duplicate_rows(table, features, outcomes))
    yield from disguised([*suspect_codes(table, outcome), *suspect_features(features)])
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
