"""The splits and the training sizes that the options ask for."""

import math
from dataclasses import dataclass

from bedside.commands.fit.options import FitOptions
from bedside.commands.fit.validating import check_splits, choose_scheme
from bedside.errors import InputError, counted, listing
from bedside.outcomes.design import Design
from bedside.splits import Split
from bedside.studies import lists
from bedside.validation import learning, scheme

# Repeats × sizes × models × rows. With a fifth of the rows tested, their errors take about 2 GB.
MOST_WORK = 500_000_000
_USUAL_FOLDS = 5
_USUAL_SIZES = 7
_FEWEST_ROWS = 20


@dataclass(frozen=True)
class CurvePlan:
    method: str
    splits: list[Split]
    sizes: tuple[int, ...]


def make_plan(
    design: Design, options: FitOptions, sizes: lists.Numbers | None, repeats: int | None, seed: int
) -> CurvePlan:
    sample, method = design.sample, options.method(design.test_rows > 0)
    if method == scheme.CROSS_VALIDATION:
        chosen = scheme.cross_validation(sample, options.folds or _USUAL_FOLDS, 1)
    else:
        chosen = choose_scheme(design, options)
    check_splits(design, chosen, seed)
    if repeats is None:
        few = len(sample) < 5000 and sample.features.values.size < 1_000_000
        usual = 20 if few else 10 if sample.features.values.size < 2_000_000 else 5
        repeats = math.ceil(usual / chosen.folds) * chosen.folds
    asked = lists.listed_numbers(sizes, "--sizes")
    _refuse_too_much(design, repeats, len(asked) or _USUAL_SIZES)
    splits = learning.growing_splits(sample, chosen, repeats, seed)
    smallest, largest = _range_of_sizes(design, splits)
    found = _given(asked, smallest, largest) if asked else _halvings(smallest, largest)
    return CurvePlan(method, splits, found)


def _refuse_too_much(design: Design, repeats: int, sizes: int) -> None:
    models, rows = len(design.candidates.procedures), len(design.sample)
    if repeats * sizes * models * rows > MOST_WORK:
        raise InputError(
            f"{repeats:,} repeats of {counted(models, 'model')} at {sizes} sizes are too many for "
            f"{rows:,} rows: their product can be at most {MOST_WORK:,}. Pass fewer --repeats or "
            "--sizes."
        )


def _range_of_sizes(design: Design, splits: list[Split]) -> tuple[int, int]:
    largest = min(split.train.size for split in splits)
    needs = (
        learning.rows_holding(design.sample, s.train, scheme.FEWEST_OF_A_STRATUM) for s in splits
    )
    smallest = max(_FEWEST_ROWS, *(need or largest for need in needs))
    if largest < 1.5 * smallest:
        raise InputError(
            f"{design.inputs[0].name} is too small for a curve: a training set needs "
            f"{_FEWEST_ROWS} rows and {scheme.FEWEST_OF_A_STRATUM} patients with each outcome in "
            f"{listing([design.outcome.column])}, and the largest possible one, of {largest:,} "
            "rows, is not much more. With so few, more patients would surely help."
        )
    return smallest, largest


def _halvings(smallest: int, largest: int) -> tuple[int, ...]:
    """Evenly spaced on a log scale: in whole halvings, or finer where there is room for few."""
    halvings = math.log2(largest / smallest)
    steps = 1 if halvings >= 4 else 2 if halvings >= 1.5 else 4
    count = min(_USUAL_SIZES, int(halvings * steps) + 1)
    return tuple(round(largest / 2 ** (step / steps)) for step in reversed(range(count)))


def _given(asked: list[float], smallest: int, largest: int) -> tuple[int, ...]:
    sizes = set()
    for size in asked:
        is_share = 0 < size <= 1
        rows = round(size * largest) if is_share else size
        if rows != int(rows) or not smallest <= rows <= largest:
            typed = (
                f"{100 * size:g}%, which is {counted(int(rows), 'row')}"
                if is_share
                else f"{size:g}"
            )
            raise InputError(
                f"--sizes must be whole numbers of rows from {smallest:,} to {largest:,}, or "
                f"shares of the latter, not {typed}. Fewer would hold too few patients of one "
                "outcome, and the other rows are needed for testing."
            )
        sizes.add(int(rows))
    if len(sizes) < 2:
        raise InputError(
            f"--sizes needs two different sizes, and all of these are {sizes.pop():,}."
        )
    return tuple(sorted(sizes))
