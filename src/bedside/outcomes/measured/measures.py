"""What a kind says of its measures, and what is found of them."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from bedside.arrays import Floats
from bedside.metrics.influence import Linearised
from bedside.targets import Target
from bedside.unrecorded import Extensible


@dataclass(frozen=True)
class Measure:
    title: str
    digits: int | None = 3
    """None for a measure in the outcome's own units."""
    in_headline: bool = False
    guide: float | None = None
    """The value of chance or of perfection. A measure that has one is drawn for each subgroup."""
    compared: bool = False
    """Whether models are compared by it."""
    ranks: bool = False
    """Then it is taken within folds, since two refits' predictions are not on one scale."""
    needs_spread: bool = False
    """Then it means nothing for the model that gives everyone the same prediction."""
    optimistic: bool = True
    """Whether the bootstrap corrects it."""
    lowest: float = -math.inf
    highest: float = math.inf


@dataclass(frozen=True)
class Measures:
    """The first is the main one: higher is better, and it gives the p-value of a comparison."""

    named: Mapping[str, Measure]
    take: Callable[[Target, Floats, Collection[str]], Mapping[str, Linearised]]
    """At least the measures named, of one model. What cannot be estimated is `unknown`."""
    loss: str
    """The compared measure, lower being better, by which a model is set against its baselines."""

    @property
    def main(self) -> str:
        return next(iter(self.named))

    def known_of(self, models: Mapping[str, object]) -> "Measures":
        """Without those that no model has, and on which no comparison rests."""
        named = {
            key: measure
            for key, measure in self.named.items()
            if measure.compared
            or key == self.main
            or not all(math.isnan(getattr(model, key).value) for model in models.values())
        }
        return replace(self, named=named)

    def where(self, wanted: Callable[[Measure], object]) -> list[str]:
        return [name for name, measure in self.named.items() if wanted(measure)]


@dataclass(frozen=True)
class Difference(Extensible):
    """First minus second, on the same rows. Each compared measure has a `MEASURE_difference`."""

    first: str
    second: str
    z: float
    p: float
    p_holm: float = math.nan
