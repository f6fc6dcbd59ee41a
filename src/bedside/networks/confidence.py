"""How often each feature of a structure comes back when the rows are resampled.

The features are those of Friedman, Goldszmidt and Wyner (1999).
"""

from collections import Counter
from dataclasses import dataclass, field, fields
from itertools import combinations

import numpy as np

from bedside.networks.graphs import Arc, ancestors
from bedside.networks.local import Neighbourhood
from bedside.networks.observations import Observations
from bedside.networks.structure import (
    FEW_COLUMNS,
    LOCAL_METHODS,
    SearchPlan,
    WholeNetwork,
    learn_neighbourhood,
    learn_network,
)
from bedside.parallel import seeded_map


@dataclass(frozen=True)
class ArcTally:
    """Of one structure or of many. A pair without a direction has its smaller node first."""

    joined: Counter[Arc] = field(default_factory=Counter)
    directed: Counter[Arc] = field(default_factory=Counter)
    ordered: Counter[Arc] = field(default_factory=Counter)
    """A directed path leads from the first to the second."""
    blanketed: Counter[Arc] = field(default_factory=Counter)
    """Each is in the other's Markov blanket."""


def pair(a: int, b: int) -> Arc:
    return (a, b) if a < b else (b, a)


def tally_network(found: WholeNetwork) -> ArcTally:
    pattern = found.pattern
    return ArcTally(
        Counter(pair(*arc) for arc in pattern.directed + pattern.undirected),
        Counter(pattern.directed),
        Counter((a, b) for b in range(len(found.parents)) for a in ancestors(pattern.parents, b)),
        Counter(
            {
                pair(a, b)
                for child, family in enumerate(found.parents)
                for a, b in combinations((*family, child), 2)
            }
        ),
    )


def tally_neighbourhood(found: Neighbourhood, target: int) -> ArcTally:
    return ArcTally(
        joined=Counter(pair(target, other) for other in found.parents_children),
        blanketed=Counter(pair(target, other) for other in found.markov_blanket),
    )


def bootstrap(
    data: Observations, plan: SearchPlan, replicates: int, seed: int, jobs: int
) -> ArcTally:
    wide = plan.method in LOCAL_METHODS and len(data) > FEW_COLUMNS
    tallies = seeded_map(
        _replicate,
        (data, plan),
        range(replicates),
        seed=seed,
        jobs=jobs,
        label="Bootstrap",
        threads=wide,
    )
    total = ArcTally()
    for tally in tallies:
        for kind in fields(ArcTally):
            getattr(total, kind.name).update(getattr(tally, kind.name))
    return total


def _replicate(
    shared: tuple[Observations, SearchPlan], _: int, rng: np.random.Generator
) -> ArcTally:
    data, plan = shared
    # Repeated rows would double the statistic of every chance association, so each counts once.
    data = data.take(np.unique(rng.integers(data.rows, size=data.rows)))
    if plan.target is not None and plan.method in LOCAL_METHODS:
        return tally_neighbourhood(learn_neighbourhood(data, plan, plan.target), plan.target)
    return tally_network(learn_network(data, plan, rng))
