"""Predictions before a repair, beside those of repairs that were fitted to other patients."""

from typing import Any, Protocol

import numpy as np
import polars as pl

from bedside.arrays import Flags, Floats, Integers
from bedside.commands.held_out_table import held_out_table
from bedside.outcomes.kind import Kind
from bedside.outcomes.measured.repair import repair_of
from bedside.outcomes.repair import AFTER, BEFORE
from bedside.parallel import generator, seeded_map
from bedside.splits import Split
from bedside.studies.study import OutcomeRecord
from bedside.validation import held_out, scheme
from bedside.validation.held_out import HeldOut
from bedside.validation.sample import Sample


class Repairer(Protocol):
    def held_out(self, train: Integers, test: Integers) -> Floats:
        """The predictions for `test`, after a repair that was fitted to `train`."""


def cross_fitted(
    repairer: Repairer, before: Floats, sample: Sample, validation: scheme.Scheme, seed: int
) -> HeldOut:
    rounds = scheme.rounds(validation, sample, seed)
    every = [split for each in rounds for split in each]
    parts = seeded_map(_repaired, repairer, every, seed=seed, label="Validating")
    after = held_out.by_row(rounds, len(sample), parts)
    # Where a fold kept a paper's model of an amount, there are no intervals to judge.
    after = after[..., :1] if np.isnan(after).any() else after
    before = before[:, None] if before.ndim < after.ndim - 1 else before
    found = {AFTER: after, BEFORE: np.broadcast_to(before, (len(after), *before.shape))}
    # A rising map ranks alike whatever rows it was fitted to, so one refit stands for them all.
    panel = held_out.choose_panel(sample.strata, generator(seed, 2, 0))
    panel_risks = dict.fromkeys(found, before[None, None, panel])
    fold = held_out.fold_numbers(rounds, len(sample))
    return HeldOut(validation.method, sample.target, sample.groups, fold, found, panel, panel_risks)


def out_of_fold(kind: Kind, record: OutcomeRecord, held: HeldOut, kept: Flags) -> pl.DataFrame:
    """`kept` marks the rows of the file that were used."""

    def columns(repeat: Integers, row: Integers) -> dict[str, Any]:
        found = repair_of(kind).outcome_columns(held.target.take(row))
        for name in (BEFORE, AFTER):
            found |= kind.prediction_columns(record.labels, held.risks[name][repeat, row], name)
        return found

    return held_out_table(held, np.flatnonzero(kept) + 1, columns)


def _repaired(repairer: Repairer, split: Split, _: np.random.Generator) -> Floats:
    return repairer.held_out(split.train, split.test)
