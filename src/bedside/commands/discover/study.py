"""A table and a plan in; arcs, a blanket and their confidence out."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.commands.discover.variables import Variables
from bedside.commands.query.loading import LoadedNetwork
from bedside.errors import counted, listing
from bedside.networks import confidence, structure
from bedside.networks.confidence import ArcTally, pair
from bedside.networks.graphs import Arc, arcs_of
from bedside.networks.local import LocalSearch, Neighbourhood
from bedside.networks.model import Network
from bedside.networks.observations import MOST_FAMILY_CELLS, Discrete
from bedside.networks.structure import LOCAL_METHODS, SearchPlan, WholeNetwork
from bedside.networks.support import FEW_ROWS
from bedside.parallel import generator
from bedside.studies.study import Study
from bedside.tables import Origin
from bedside.unrecorded import Unrecorded

OFTEN = 0.5
"""What was not found is still listed if this share of the bootstrap replicates has it."""
_STRONGEST = 10


@dataclass(frozen=True)
class LearntArc:
    from_: str
    to: str
    directed: bool
    confidence: float | None
    """The share of bootstrap replicates that join the two, in any direction."""
    direction_confidence: float | None
    """The share that direct the arc from `from` to `to`."""
    strength: float | None
    """What the score would lose without the arc."""


@dataclass(frozen=True)
class Relation:
    first: str
    second: str
    found: bool
    """Whether it holds in the structure that was learnt from all the rows."""
    confidence: float


@dataclass(frozen=True)
class CandidateNetwork:
    variable: str
    role: str | None
    """Parent, child, neighbour (one of the two), spouse; None outside the blanket."""
    log10_p: float
    """Of its association with the target, taken alone."""
    confidence: float | None
    """The share of bootstrap replicates whose blanket holds it."""


@dataclass(frozen=True)
class Treatment:
    kind: str
    """Discrete, continuous or mixed."""
    missing_cells: int
    binned: tuple[str, ...]
    ranked: tuple[str, ...]
    cuts: dict[str, tuple[float, ...]]


@dataclass(frozen=True, kw_only=True)
class DiscoveryStudy(Study):
    n: int
    columns: int
    method: str
    treatment: Treatment
    target: str | None
    parents_children: tuple[str, ...] | None = None
    markov_blanket: tuple[str, ...] | None = None
    candidates: tuple[CandidateNetwork, ...] = ()
    associated: int | None = None
    """How many variables are associated with the target, each taken alone."""
    arcs: tuple[LearntArc, ...] | None = None
    score: str | None = None
    score_gain: float | None = None
    """Over a network without arcs."""
    bootstrap: int | None
    missed_arcs: tuple[Relation, ...] = ()
    order_relations: tuple[Relation, ...] = ()
    blanket_pairs: tuple[Relation, ...] = ()
    network: Unrecorded[LoadedNetwork | None] = None
    names: Unrecorded[tuple[str, ...]]
    plan: Unrecorded[SearchPlan]
    links: Unrecorded[tuple[tuple[str, str], ...]] = ()
    """Spouses, each with the child through which a local method found it."""


@dataclass(frozen=True)
class _Confidence:
    names: Sequence[str]
    tally: ArcTally
    replicates: int | None

    def of(self, counter: Counter[Arc], key: Arc) -> float | None:
        return counter[key] / self.replicates if self.replicates else None

    def often(self, counter: Counter[Arc]) -> set[Arc]:
        return {key for key, count in counter.items() if count >= OFTEN * (self.replicates or 0)}

    def relations(self, counter: Counter[Arc], found: Counter[Arc]) -> tuple[Relation, ...]:
        if not self.replicates:
            return ()
        keys = sorted(self.often(counter).union(found), key=lambda key: (-counter[key], key))
        return tuple(
            Relation(self.names[a], self.names[b], (a, b) in found, counter[a, b] / self.replicates)
            for a, b in keys
        )


def study_discovery(
    variables: Variables,
    plan: SearchPlan,
    replicates: int | None,
    seed: int,
    jobs: int,
    warnings: list[str],
    other_inputs: Sequence[Origin] = (),
) -> DiscoveryStudy:
    data, names, target = variables.prepared.data, variables.names, plan.target
    rng = generator(seed)
    whole = None if plan.method in LOCAL_METHODS else structure.learn_network(data, plan, rng)
    tally = confidence.bootstrap(data, plan, replicates, seed, jobs) if replicates else ArcTally()
    sure = _Confidence(names, tally, replicates)
    parts: dict = {}
    if whole:
        parts |= _whole(whole, plan, sure, warnings)
        parts["network"] = _network(variables, whole, plan, rng, warnings)
    if target is not None:
        near = whole.around(target) if whole else structure.learn_neighbourhood(data, plan, target)
        parts |= _blanket(variables, plan, target, near, whole, sure)
    return DiscoveryStudy(
        inputs=(variables.table.origin, *other_inputs),
        warnings=tuple(warnings),
        n=data.rows,
        columns=len(data),
        method=plan.method,
        treatment=_treatment(variables),
        target=None if target is None else names[target],
        bootstrap=replicates,
        names=names,
        plan=plan,
        **parts,
    )


def _treatment(variables: Variables) -> Treatment:
    prepared, names = variables.prepared, variables.names
    kind = "mixed" if prepared.categorical.any() else "continuous"
    return Treatment(
        "discrete" if isinstance(prepared.data, Discrete) else kind,
        int(prepared.missing.sum()),
        tuple(names[variable] for variable in prepared.cuts),
        tuple(names[variable] for variable in np.flatnonzero(prepared.ranked)),
        {names[variable]: tuple(cuts.tolist()) for variable, cuts in prepared.cuts.items()},
    )


def _whole(whole: WholeNetwork, plan: SearchPlan, sure: _Confidence, warnings: list[str]) -> dict:
    names, tally, scored = sure.names, sure.tally, plan.method != "pc-stable"

    def worth(child: int, parents: Sequence[int]) -> float:
        return whole.completed.family_score(plan.scoring.score, child, parents)

    arcs = []
    for parent, child in arcs_of(whole.parents):
        family = whole.parents[child]
        rest = [other for other in family if other != parent]
        directed = parent in whole.pattern.parents[child]
        arcs.append(
            LearntArc(
                names[parent],
                names[child],
                directed,
                sure.of(tally.joined, pair(parent, child)),
                sure.of(tally.directed, (parent, child)) if directed else None,
                worth(child, family) - worth(child, rest) if scored else None,
            )
        )
    full = [v for v, its in enumerate(whole.parents) if len(its) >= plan.scoring.max_parents]
    if full and scored:
        warnings.append(
            f"The limit of {counted(plan.scoring.max_parents, 'parent')} was reached by "
            f"{listing(names[v] for v in full)}, so arcs may be missing. See --max-parents."
        )
    if derived := [
        f'"{names[child]}" from {listing(names[parent] for parent in family)}'
        for child, family in enumerate(whole.parents)
        if family and whole.completed.determines(family, child)
    ]:
        warnings.append(
            f"In these rows some variables follow exactly from others: {'; '.join(derived[:5])}"
            f"{'; and more' * (len(derived) > 5)}. The data cannot tell which of them an arc "
            "belongs to. If one is a copy or was computed, leave it out with --exclude."
        )
    found = confidence.tally_network(whole)
    gains = (worth(child, family) - worth(child, ()) for child, family in enumerate(whole.parents))
    return {
        "arcs": tuple(sorted(arcs, key=lambda arc: (-(arc.confidence or 0), -(arc.strength or 0)))),
        "score": plan.scoring.score.name if scored else None,
        "score_gain": sum(gains) if scored else None,
        "missed_arcs": tuple(r for r in sure.relations(tally.joined, found.joined) if not r.found),
        "order_relations": sure.relations(tally.ordered, found.ordered),
        "blanket_pairs": sure.relations(tally.blanketed, found.blanketed),
    }


def _network(
    variables: Variables,
    whole: WholeNetwork,
    plan: SearchPlan,
    rng: np.random.Generator,
    warnings: list[str],
) -> LoadedNetwork | None:
    data, names = variables.prepared.data, variables.names
    if not isinstance(data, Discrete):
        return None
    families = [(*family, child) for child, family in enumerate(whole.parents)]
    for family in families:
        if math.prod(data.sizes[list(family)].tolist()) > MOST_FAMILY_CELLS:
            warnings.append(
                f'No network file was made: the table of "{names[family[-1]]}" would have over '
                f"{MOST_FAMILY_CELLS:,} cells. Try --method tabu."
            )
            return None
    counts = dict(enumerate(map(data.counts, families)))
    if thin := [names[v] for v, its in counts.items() if its.sum(axis=-1).min() < FEW_ROWS]:
        warnings.append(
            f"Some probabilities of {listing(thin)} rest on under {FEW_ROWS} rows. Answers of "
            "bedside query for such rare combinations of findings are unreliable, and say so."
        )
    arbitrary = {(a, b) for a, b in arcs_of(whole.parents) if a in whole.pattern.open[b]}
    states = tuple(map(variables.states, range(len(data))))
    tables = structure.tables_of(data, whole.parents, plan.scoring.score.prior_size, rng)
    cuts = {v: (-math.inf, *its.tolist(), math.inf) for v, its in variables.prepared.cuts.items()}
    return LoadedNetwork(
        Network(
            names, states, whole.parents, tables, frozenset(arbitrary), cuts=cuts, counts=counts
        )
    )


def _blanket(
    variables: Variables,
    plan: SearchPlan,
    target: int,
    near: Neighbourhood,
    whole: WholeNetwork | None,
    sure: _Confidence,
) -> dict:
    names = variables.names
    local = LocalSearch(variables.prepared.data, plan.testing, plan.knowledge)
    log_p = local.marginal(target)
    roles = dict.fromkeys(near.markov_blanket, "spouse")
    roles |= dict.fromkeys(near.parents_children, "neighbour")
    if whole:
        roles |= dict.fromkeys(whole.pattern.parents[target], "parent")
        roles |= dict.fromkeys(whole.pattern.children[target], "child")
    blanketed = sure.tally.blanketed
    listed = {*roles, *np.argsort(log_p, kind="stable")[: _STRONGEST + 1].tolist()}
    listed.update(end for ends in sure.often(blanketed) if target in ends for end in ends)
    order = sorted(
        listed - {target},
        key=lambda v: (v not in roles, v not in near.parents_children, log_p[v], v),
    )
    return {
        "parents_children": tuple(names[v] for v in order if v in near.parents_children),
        "markov_blanket": tuple(names[v] for v in order if v in roles),
        "candidates": tuple(
            CandidateNetwork(
                names[v],
                roles.get(v),
                float(log_p[v]) / math.log(10),
                sure.of(blanketed, pair(target, v)),
            )
            for v in order
        ),
        "associated": int(local.admitted(log_p).sum()),
        "links": tuple((names[spouse], names[child]) for spouse, child in near.links),
    }
