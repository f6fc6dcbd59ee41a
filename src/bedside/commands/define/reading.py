"""A paper's table, as terms and the numbers that they are multiplied by."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.commands.define.terms import columns_of, read_terms
from bedside.errors import InputError, listing
from bedside.fitted.expressions import Expression
from bedside.fitted.terms import MOST_STATED_TERMS, TermEncoding
from bedside.studies.study import GraveWarning
from bedside.tables import Table

_TERMS = re.compile(r"terms?|predictors?|variables?|covariates?|parameters?|items?")
# The first that a table has is taken.
_HEADINGS = {
    "coefficients": re.compile(
        r"(regression|beta|β)?coef(f|ficient)?s?|beta|β|b|estimate|(log|ln)(or|hr|(odds|hazard)(ratio)?)"
    ),
    "points": re.compile(r"points?|score"),
    "ratios": re.compile(r"(adjusted|a|s)?(or|hr|(odds|hazard)ratios?)|exp(coef|b|beta)"),
}
_CENTRES = re.compile(
    r"(sample)?(mean|average)s?(values?)?|cent(re|er|red|ered|ring|ering)(at|on|value)?"
)
_LEVELS = re.compile(r"levels?|category|classval0")
# Any other column may change what the numbers mean, as "per" or "SD" can.
_HARMLESS = re.compile(
    r"(robust)?(se|s(td|tandard)err(or)?).*|.*(conf|lower|upper|wald|chisq).*|ci.*|.*ci(\d+|[lu])?"
    r"|.*\dci.*|[\d_]+|[lu]c?l|low|high"
    r"|[nptz](val(ue)?)?|pr?[tz]|sig|df|statistic|events|knots|labels?|descriptions?|notes?|comments?"
)
_INTERCEPT = re.compile(r"\(?(?:intercept|constant|const|_cons)\)?\s*(?:$|(?=[\w ]*[>≥]))", re.I)
_REFERENCE = re.compile(r"(?:[01](?:[.,]0+)? *)?\(?(?:ref(?:erence|erent)?\.?|base)\)?|[-–—]", re.I)
_NEAR_ONE = (0.8, 1.25)


@dataclass(frozen=True)
class Intercept:
    """`cut` is whatever tells it from the others of an ordinal outcome."""

    cut: str
    values: Floats
    where: str


@dataclass(frozen=True)
class Published:
    """`weights` has a column for each equation. They multiply the terms less their `centres`."""

    name: str
    scale: str
    encoding: TermEncoding
    weights: Floats
    centres: Floats
    intercepts: list[Intercept]
    places: dict[str, str]
    """Where each column, and each column=level, is first named."""
    warnings: list[str]


def seems_published(table: Table) -> bool:
    """Whether its headings name both terms and their numbers."""
    return bool(_headings(table, _TERMS)) and any(_headings(table, p) for p in _HEADINGS.values())


def read_published(
    table: Table, scale: str | None, has_ratios: bool, classes: Sequence[str] = ()
) -> Published:
    """`classes` are the columns of numbers, where each class has an equation."""
    if table.rows > MOST_STATED_TERMS:
        raise InputError(
            f"{table.origin.name} has {table.rows:,} rows, and a model at most "
            f"{MOST_STATED_TERMS:,} terms. Give the paper's table here, not the patients."
        )
    column = _headed(table, _TERMS) or table.names[0]
    sources, headed = (
        (classes, "coefficients") if classes else _numbers_column(table, column, scale)
    )
    texts = _with_levels(table, column)
    values = np.column_stack([_values(table, name, texts) for name in sources])
    if (scale or headed) == "ratios":
        values = _logarithms(table, sources[0], values, has_ratios)
    starts = {
        row: found.end() if found else 0
        for row, text in enumerate(texts)
        if text and ((found := _INTERCEPT.match(text)) or ("|" in text and "=" not in text))
    }
    rows = [row for row, text in enumerate(texts) if text and row not in starts]
    terms = dict(zip(rows, read_terms(table, texts, rows), strict=True))
    for row in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
        if texts[row] and (row in starts or terms[row].operation != "level"):
            raise InputError(
                f"{table.where(row)}: only a level, such as sex=female, is a reference."
            )
    values = np.nan_to_num(values)
    bases = [row for row in rows if terms[row].operation == "level" and not values[row].any()]
    if not (used := [row for row in rows if row not in bases]):
        raise InputError(f"{table.origin.name} has no term but the intercept.")
    own = [terms[row] for row in used]
    warnings = []
    if scale is None and headed == "coefficients" and has_ratios:
        warnings = _question_ratios(table, own, values[used, 0], bool((values <= 0).any()))
    places: dict[str, str] = {}
    for row, term in terms.items():
        for name in (*term.columns, *(part.title for part in term.parts() if part.is_leaf)):
            places.setdefault(name, table.where(row))
    centre = _headed(table, _CENTRES)
    warnings += _unread(table, {column, *sources, centre, _level_column(table, column)})
    return Published(
        table.origin.name,
        scale or headed,
        TermEncoding.of(own, columns_of(own, [terms[row] for row in bases])),
        values[used],
        np.nan_to_num(table.take(used).numbers(centre)) if centre else np.zeros(len(used)),
        [Intercept(texts[row][at:], values[row], table.where(row)) for row, at in starts.items()],
        places,
        warnings,
    )


def _level_column(table: Table, terms: str) -> str | None:
    """Levels follow their terms. A category before them is a heading, such as Demographics."""
    later = table.names[table.names.index(terms) + 1 :]
    return next((name for name in _headings(table, _LEVELS) if name in later), None)


def _with_levels(table: Table, column: str) -> list[str]:
    """A level in a column of its own belongs to the term beside it, or else to that above."""
    terms = table.text(column)
    if name := _level_column(table, column):
        levels = table.text(name)
        terms = (terms.forward_fill() + "=" + levels).fill_null(terms)
    return terms.to_list()


def _unread(table: Table, read: Collection[str | None]) -> Iterator[str]:
    known = (_HARMLESS, *_HEADINGS.values())
    if others := [
        name
        for name in table.names
        if name not in read
        and table.kind(name) != "empty"
        and not any(each.fullmatch(_bare(name)) for each in known)
    ]:
        yield (
            f"The model takes nothing from {listing(others)}. If the paper centres or scales a "
            "term, write that into the term, as in (age-60)/10."
        )


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _headings(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in table.names if pattern.fullmatch(_bare(name))]


def _headed(table: Table, pattern: re.Pattern[str]) -> str | None:
    found = _headings(table, pattern)
    if len(found) > 1:
        raise InputError(f"{table.origin.name} has both {listing(found)}. Keep one of them.")
    return next(iter(found), None)


def _numbers_column(table: Table, terms: str, scale: str | None) -> tuple[Sequence[str], str]:
    for kind in [*filter(None, [scale]), *_HEADINGS]:
        if name := _headed(table, _HEADINGS[kind]):
            if scale and kind not in (scale, "coefficients"):
                raise InputError(f"--scale says {scale}, but the column is {listing([name])}.")
            return [name], kind
    others = [name for name in table.names if name != terms]
    if scale is None or len(others) != 1:
        raise InputError(
            f'{table.origin.name} needs a column "term", and one of "coefficient", "points", '
            f'"odds ratio" and "hazard ratio". Its columns are {listing(table.names)}.'
        )
    return others, scale


def _values(table: Table, name: str, terms: Sequence[str | None]) -> Floats:
    """NaN marks a reference level, or an empty row."""
    cells = table.text(name).to_list()
    rows = [row for row, cell in enumerate(cells) if cell and not _REFERENCE.fullmatch(cell)]
    values = np.full(table.rows, np.nan)
    values[rows] = table.take(rows).numbers(name)
    for row, (term, cell) in enumerate(zip(terms, cells, strict=True)):
        if cell and not term:
            raise InputError(f"{table.where(row)}: {listing([cell])} has no term.")
        if term and (not cell or (row in rows and not abs(values[row]) < 1e100)):
            raise InputError(
                f"{table.where(row, name)}: {listing([term])} needs a number. Write ref for a "
                "reference level, and delete a row that is only a heading or a footnote."
            )
    return values


def _logarithms(table: Table, name: str, ratios: Floats, has_ratios: bool) -> Floats:
    if not has_ratios:
        raise InputError("A continuous outcome has no odds or hazard ratios. Give coefficients.")
    if (wrong := (ratios <= 0).any(axis=1)).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.where(row, name)}: a ratio of {ratios[row].min():g} has no logarithm. Among "
            "ratios a reference level is 1, and the intercept is exp(intercept)."
        )
    return np.log(ratios)


def _question_ratios(
    table: Table, terms: Sequence[Expression], slopes: Floats, has_others: bool
) -> list[str]:
    """It stops, unless the table `has_others` that cannot be ratios, as an intercept below 0."""
    low, high = _NEAR_ONE
    near = [
        term.column.lower()
        for term, slope in zip(terms, slopes, strict=True)
        if term.operation == "column" and low < slope < high
    ]
    # No year of age doubles the odds, however protective the other terms are.
    is_suspect = np.median(slopes) >= 0.9 or ("age" in near and not has_others)
    if slopes.min() < 0.1 or not is_suspect:
        return []
    question = (
        f"Are the numbers in {table.origin.name} odds or hazard ratios? Every term's is above 0, "
        "and some are near 1 or above it. If so, pass --scale ratios, and their logarithms will be "
        "taken. If they are coefficients, pass --scale coefficients."
    )
    if near and len(terms) > 1 and not has_others:
        raise InputError(question)
    return [GraveWarning(question)]
