"""The ways to learn a structure, by name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bedside import progress
from bedside.arrays import Flags
from bedside.networks import graphs, search
from bedside.networks.graphs import Parents, Pattern
from bedside.networks.knowledge import Knowledge
from bedside.networks.local import LocalSearch, Neighbourhood, Testing
from bedside.networks.observations import Discrete, Observations
from bedside.networks.pc import pc_stable
from bedside.networks.search import Scoring

FEW_COLUMNS = 150
"""Up to here a blanket is read off a whole network by default; past it, screening starts."""
WIDE_SCREEN = 0.01
IMPUTATION_ROUNDS = 8
_SWEEPS = 5


@dataclass(frozen=True)
class SearchPlan:
    method: str
    testing: Testing
    scoring: Scoring
    knowledge: Knowledge
    target: int | None = None


@dataclass(frozen=True)
class WholeNetwork:
    parents: Parents
    """One of the graphs that `pattern` stands for."""
    pattern: Pattern
    completed: Observations
    """The rows, with any gaps drawn from this graph."""

    def around(self, target: int) -> Neighbourhood:
        close = sorted(graphs.neighbours(self.parents, target))
        spouses = sorted(graphs.markov_blanket(self.parents, target).difference(close))
        return Neighbourhood(tuple(close), (*close, *spouses))


Search = Callable[[Observations, np.random.Generator], Parents]


def _tabu(data: Observations, plan: SearchPlan) -> Search:
    return lambda rows, rng: search.tabu(rows, plan.scoring, plan.knowledge, rng)


def _sparse_candidate(data: Observations, plan: SearchPlan) -> Search:
    return lambda rows, rng: search.sparse_candidate(rows, plan.scoring, plan.knowledge, rng)


def _k2(data: Observations, plan: SearchPlan) -> Search:
    order = plan.knowledge.order(len(data))
    return lambda rows, rng: search.k2(rows, plan.scoring, plan.knowledge, rng, order)


def _mmhc(data: Observations, plan: SearchPlan) -> Search:
    """An arc is open if MMPC finds it from either end; the score then weeds out the false ones."""
    local = LocalSearch(data, plan.testing, plan.knowledge, max_min=True)
    within = np.zeros((len(data), len(data)), bool)
    for node in progress.steps(range(len(data)), "Testing", len(data)):
        within[node, local.parents_children(node)] = True
    return lambda rows, rng: search.tabu(rows, plan.scoring, plan.knowledge, rng, within | within.T)


_SEARCHES = {"tabu": _tabu, "k2": _k2, "sparse-candidate": _sparse_candidate, "mmhc": _mmhc}
WHOLE_METHODS = (*_SEARCHES, "pc-stable")
LOCAL_METHODS = ("hiton", "mmpc", "iamb")


def learn_neighbourhood(data: Observations, plan: SearchPlan, target: int) -> Neighbourhood:
    local = LocalSearch(data, plan.testing, plan.knowledge, max_min=plan.method == "mmpc")
    return local.iamb(target) if plan.method == "iamb" else local.blanket(target)


def learn_network(data: Observations, plan: SearchPlan, rng: np.random.Generator) -> WholeNetwork:
    if plan.method == "pc-stable":
        pattern = pc_stable(data, plan.testing, plan.knowledge)
        return WholeNetwork(pattern.member(), pattern, data)
    find = _SEARCHES[plan.method](data, plan)
    gaps = data.gaps()
    completed = data.filled(rng) if gaps.any() else data
    parents = find(completed, rng)
    # Stochastic structural EM: draw the gaps from the network, then learn the network anew.
    rounds = range(IMPUTATION_ROUNDS if gaps.any() else 0)
    for _ in progress.steps(rounds, "Filling gaps", len(rounds)):
        for _ in range(_SWEEPS):
            completed = completed.redrawn(gaps, parents, rng)
        parents = find(completed, rng)
    if gaps.any():
        parents = _confirmed(parents, completed, data.reported(), plan)
    return WholeNetwork(parents, Pattern.of(parents, plan.knowledge.directs(parents)), completed)


def _confirmed(
    parents: Parents, completed: Observations, reported: Flags, plan: SearchPlan
) -> Parents:
    """Gaps drawn from an arc vouch for it, so it must also gain where both its ends were seen."""

    def holds(parent: int, child: int, rest: list[int]) -> bool:
        rows = np.flatnonzero(reported[parent] & reported[child])
        if (parent, child) in plan.knowledge.required or rows.size == completed.rows:
            return True
        if rows.size < 2:
            return False
        seen = completed.take(rows)
        return bool(seen.gains(plan.scoring.score, child, rest, np.array([parent]))[0] > 0)

    families = [list(family) for family in parents]
    for child, family in enumerate(families):
        for parent in parents[child]:
            if not holds(parent, child, [other for other in family if other != parent]):
                family.remove(parent)
    return tuple(map(tuple, families))


def tables_of(
    data: Discrete, parents: Parents, prior_size: float, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """With gaps, the tables come from several completions of the rows, pooled."""
    gaps = data.gaps()
    if gaps.any():
        completed = data.filled(rng)
        drawn: list[np.ndarray] = []
        for _ in range(IMPUTATION_ROUNDS * _SWEEPS):
            completed = completed.redrawn(gaps, parents, rng)
            drawn = [*drawn[1 - IMPUTATION_ROUNDS :], completed.codes]
        data, prior_size = Discrete(np.hstack(drawn), data.sizes), prior_size * len(drawn)
    return tuple(data.table(child, family, prior_size) for child, family in enumerate(parents))
