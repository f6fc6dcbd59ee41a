"""How much worse held-out risks become when one column is taken from other patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.features import Features
from bedside.learners.findings import Fitted
from bedside.metrics.estimate import Estimate
from bedside.splits import Split
from bedside.validation.averaging import clustered_mean
from bedside.validation.sample import Sample

MOST_SCRAMBLED_COLUMNS = 150
_MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Scrambling:
    rows: Integers
    added_loss: dict[str, Floats]


def scramble(
    fitted: Fitted, sample: Sample, split: Split, most_rows: int, rng: np.random.Generator
) -> Scrambling | None:
    columns = fitted.model.columns
    names = columns.all_names
    if not most_rows or len(names) > MOST_SCRAMBLED_COLUMNS:
        return None
    rows = rng.permutation(split.test)[: min(most_rows, _MOST_CELLS // (len(names) + 1) ** 2)]
    place = {name: index for index, name in enumerate(sample.features.names)}
    source = sample.features.only(place[name] for name in columns.names)
    # One copy of the rows for each column, and a last one left as it is: a single prediction.
    copies = np.tile(rows, len(names) + 1)
    stack: Features = source.take(copies)
    for index, name in enumerate(names):
        part = slice(index * rows.size, (index + 1) * rows.size)
        donors = rng.choice(split.train, rows.size)
        if name in source.texts:
            stack.texts[name][part] = source.texts[name][donors]
        else:
            stack.values[part, index] = source.values[donors, index]
    risks = fitted.model.risks(stack)
    if fitted.labelling:
        # What can be checked is the chance of being confirmed, not that of being positive.
        risks = risks * fitted.labelling.frequency
    loss = sample.target.take(copies).losses(risks).reshape(-1, rows.size)
    # Another patient's value can leave a term such as log(a - b) undefined.
    rises = np.where(np.isnan(loss[:-1]), 0, loss[:-1] - loss[-1])
    return Scrambling(rows, dict(zip(names, rises, strict=True)))


def importance(scramblings: Sequence[Scrambling | None], sample: Sample) -> dict[str, Estimate]:
    """The mean rise in loss, greatest first. It is zero where a refit left a column out."""
    made = [scrambling for scrambling in scramblings if scrambling]
    if not made or len(made) < len(scramblings):
        return {}
    rows = np.concatenate([each.rows for each in made])
    owners, weights = sample.units[rows], sample.target.take(rows).weights
    found = {}
    for name in dict.fromkeys(name for each in made for name in each.added_loss):
        added = [each.added_loss.get(name, np.zeros(each.rows.size)) for each in made]
        found[name] = clustered_mean(np.concatenate(added), owners, weights)
    return dict(sorted(found.items(), key=lambda item: -item[1].value))
