"""Risks given to rows by models that never saw them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.splits import Split
from bedside.targets import Events, Target
from bedside.validation.scheme import TEST_FILE

_PANEL_ROWS = 2000
_PANEL_ROWS_OF_A_CLASS = 100


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Where a prediction is several numbers, every array of risks has a last axis for them."""

    method: str
    target: Target
    groups: Integers | None
    fold: Integers
    """By repeat and row: the fold that tested it, or -1."""
    risks: Mapping[str, Floats]
    """By model; then by repeat and row."""
    panel: Integers
    """Rows that every refit predicts, to show how much the refits differ."""
    panel_risks: Mapping[str, Floats]
    """By model; then by repeat, refit and row of the panel."""

    @property
    def y(self) -> Integers:
        return self.target.y

    @property
    def weights(self) -> Floats | None:
        return self.target.weights

    @property
    def tested(self) -> Flags:
        return self.fold[0] >= 0

    @property
    def is_one_fold(self) -> bool:
        return len(self.fold) == 1 and self.fold.max() == 0

    @property
    def units(self) -> Integers:
        return np.arange(len(self.target)) if self.groups is None else self.groups

    @property
    def tested_groups(self) -> Integers | None:
        return None if self.groups is None else self.groups[self.tested]

    def first_repeat(self, name: str) -> tuple[Target, Floats, Integers | None]:
        """The tested rows' outcomes, one model's predictions for them, and their patients."""
        tested = self.tested
        return self.target.take(tested), self.risks[name][0, tested], self.tested_groups

    def within(self, rows: Integers) -> "HeldOut":
        """As if only these rows had been tested."""
        fold = np.full_like(self.fold, -1)
        fold[:, rows] = self.fold[:, rows]
        return replace(self, fold=fold)

    def any_of(self, classes: Sequence[int]) -> "HeldOut":
        """Of an outcome of several classes: these against the rest."""

        def summed(every: Mapping[str, Floats]) -> dict[str, Floats]:
            return {
                name: risks[..., classes].sum(axis=-1).clip(0, 1) for name, risks in every.items()
            }

        return replace(
            self,
            target=Events.where(np.isin(self.y, classes), self.weights),
            risks=summed(self.risks),
            panel_risks=summed(self.panel_risks),
        )


def all_tested(target: Target, groups: Integers | None, risks: Mapping[str, Floats]) -> HeldOut:
    """Predictions that came with the rows, as if one model had been fitted elsewhere."""
    rows = np.arange(len(target))
    by_repeat = {name: values[None] for name, values in risks.items()}
    by_refit = {name: values[None, None] for name, values in risks.items()}
    return HeldOut(TEST_FILE, target, groups, 0 * rows[None], by_repeat, rows, by_refit)


def choose_panel(strata: Integers, rng: np.random.Generator) -> Integers:
    """A random sample of the rows, topped up where a stratum is rare."""
    order = rng.permutation(strata.size)
    firsts = [order[strata[order] == k][:_PANEL_ROWS_OF_A_CLASS] for k in np.unique(strata)]
    return np.unique(np.concatenate([order[:_PANEL_ROWS], *firsts]))


def fold_numbers(rounds: Sequence[Sequence[Split]], rows: int) -> Integers:
    fold = np.full((len(rounds), rows), -1)
    for repeat, splits in enumerate(rounds):
        for number, split in enumerate(splits):
            fold[repeat, split.test] = number
    return fold


def by_row(rounds: Sequence[Sequence[Split]], rows: int, parts: Sequence[Floats]) -> Floats:
    """Put what each split found for its test rows in their places, by repeat and row."""
    placed = np.full((len(rounds), rows, *parts[0].shape[1:]), np.nan)
    places = ((repeat, split.test) for repeat, splits in enumerate(rounds) for split in splits)
    for place, part in zip(places, parts, strict=True):
        placed[place] = part
    return placed


def by_refit(repeats: int, parts: Sequence[Floats]) -> Floats:
    return np.reshape(parts, (repeats, -1, *parts[0].shape))
