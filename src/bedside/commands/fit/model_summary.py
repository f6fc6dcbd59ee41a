"""What the saved model has learnt: its equation, its effects and its chosen columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted.features import Features
from bedside.fitted.model import Model
from bedside.learners.equation import Equation
from bedside.learners.findings import Selection

MOST_EFFECTS = 12
MOST_TERMS_LISTED = 300
_STRONGEST_EACH_WAY = 15
_GRID_POINTS = 21
_MOST_LEVELS_DRAWN = 12
_EFFECT_ROWS = 300
_EFFECT_CELLS = 3_000_000


@dataclass(frozen=True)
class PartialDependence:
    """The mean risk of a sample of patients, were they all given each value of one feature."""

    feature: str
    values: Floats | tuple[str, ...]
    risks: Floats


@dataclass(frozen=True)
class SizeTried:
    kept: int
    auc: float
    log_loss: float


@dataclass(frozen=True)
class SelectionSummary:
    kept: tuple[str, ...]
    frequency: dict[str, float]
    """The share of the training sets in which each column was chosen."""
    numbers_kept: tuple[int, ...]
    by_size: tuple[SizeTried, ...]
    """The inner cross-validation at each number of columns, averaged over the training sets."""


def strongest_terms(equation: Equation, features: Features) -> dict[str, float]:
    """Of a long equation, the terms that move the log-odds most over one standard deviation."""
    blocks = np.array_split(
        np.arange(len(features)), -(-features.values.size // _EFFECT_CELLS) or 1
    )
    first = equation.intercepts
    total, squares = np.zeros((2, equation.values.size - first))
    for rows in blocks:
        terms = equation.encoding.matrix(features.take(rows))
        total += terms.sum(axis=0) / len(features)
        squares += (terms * terms).sum(axis=0) / len(features)
    weights = equation.values[first:] * np.sqrt(np.maximum(squares - total**2, 0))
    order = np.argsort(-weights, kind="stable")
    ends = np.r_[order[:_STRONGEST_EACH_WAY], order[-_STRONGEST_EACH_WAY:]]
    return {equation.terms[at + first]: float(weights[at]) for at in ends if weights[at]}


def effects(
    model: Model,
    features: Features,
    ranked: Sequence[str],
    rng: np.random.Generator,
    weights: Floats | None,
) -> tuple[PartialDependence, ...]:
    """Partial dependence on the first of the `ranked` columns that the model uses."""
    place = {name: index for index, name in enumerate(features.names)}
    own = features.only(place[name] for name in model.columns.names) if ranked else features
    count = min(_EFFECT_ROWS, max(1, _EFFECT_CELLS // (_GRID_POINTS * max(1, len(own.names)))))
    rows = rng.permutation(len(own))[:count]
    if weights is not None:
        rows = rng.choice(len(own), count, p=weights / weights.sum())
    names = [name for name in ranked if name in own.names][:MOST_EFFECTS]
    found = [_effect(model, own, name, rows) for name in names]
    return tuple(effect for effect in found if effect)


def _effect(
    model: Model, features: Features, name: str, rows: Integers
) -> PartialDependence | None:
    index = features.names.index(name)
    known = features.values[~np.isnan(features.values[:, index]), index]
    grid, counts = np.unique(known, return_counts=True)
    if name in features.levels:
        grid = np.sort(grid[np.argsort(-counts, kind="stable")[:_MOST_LEVELS_DRAWN]])
    elif grid.size > _GRID_POINTS and np.ptp(ends := np.quantile(known, [0.025, 0.975])):
        grid = np.linspace(ends[0], ends[1], _GRID_POINTS)
    elif grid.size > _GRID_POINTS:
        grid = np.linspace(grid[0], grid[-1], _GRID_POINTS)
    if grid.size < 2:
        return None
    stack = features.take(np.tile(rows, grid.size))
    stack.values[:, index] = np.repeat(grid, rows.size)
    every = model.risks(stack).reshape(grid.size, rows.size, -1)
    # A term such as log(a - b) has no value for some patients at some points.
    if not (defined := ~np.isnan(every).any(axis=(0, 2))).any():
        return None
    risks = every[:, defined].mean(axis=1)
    labels = features.levels.get(name)
    return PartialDependence(
        name, tuple(labels[int(code)] for code in grid) if labels else grid, risks
    )


def selection_summary(final: Selection, refits: Sequence[Selection]) -> SelectionSummary:
    chosen = Counter(name for refit in refits for name in refit.kept)
    tried: dict[int, list[tuple[float, float]]] = {}
    for refit in refits or [final]:
        for size, auc, loss in zip(refit.sizes, refit.auc, refit.log_loss, strict=True):
            tried.setdefault(int(size), []).append((auc, loss))
    return SelectionSummary(
        final.kept,
        {name: count / len(refits) for name, count in chosen.most_common()},
        tuple(len(refit.kept) for refit in refits),
        tuple(SizeTried(size, *np.mean(tried[size], axis=0).tolist()) for size in sorted(tried)),
    )
