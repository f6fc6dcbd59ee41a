"""How many of the rows that a network was learnt from lie behind an answer."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from bedside.networks.graphs import Parents, children_of
from bedside.networks.model import Findings, Network
from bedside.networks.posterior import Inference, Posterior

FEW_ROWS = 5
_MOST_OF_THE_ANSWER = 0.5
_TRIFLE = 0.05


@dataclass(frozen=True)
class ThinProbability:
    """The probability of a `variable`, with the `states` in its family that have few `rows`."""

    variable: str
    states: dict[str, str]
    rows: int
    share: float
    """Of the answer, that passes through this and the variable's other such probabilities."""


@dataclass(frozen=True)
class Support:
    rows: int
    """That the network was learnt from."""
    expected_rows: float
    """How many of them it expects to have all the findings that bear on the answer."""
    thin: tuple[ThinProbability, ...]
    """Empty unless they carry most of the answer."""


def requisite(
    parents: Parents, wanted: Collection[int], known: Collection[int]
) -> tuple[set[int], set[int]]:
    """Whose tables, and which findings, can bear on the `wanted` (Shachter's Bayes-ball)."""
    children = children_of(parents)
    tables, passed_down, findings = set[int](), set[int](), set[int]()
    pending = [(node, True) for node in wanted]
    while pending:
        node, from_child = pending.pop()
        if node in known:
            findings.add(node)
        elif node not in passed_down:
            passed_down.add(node)
            pending += [(child, False) for child in children[node]]
        if from_child != (node in known) and node not in tables:
            tables.add(node)
            pending += [(parent, True) for parent in parents[node]]
    return tables, findings


def support(
    network: Network,
    inference: Inference,
    posterior: Posterior,
    wanted: Collection[int],
    findings: Findings,
    actions: Findings,
) -> Support | None:
    """`inference` and `posterior` are after the `actions`. None if the network has no counts."""
    if not network.counts:
        return None
    known = {**findings, **actions}
    parents = tuple(() if v in actions else its for v, its in enumerate(network.parents))
    tables, bearing = requisite(parents, wanted, known)
    counted = sorted(tables.intersection(network.counts))
    thin = list(_thin(network, inference, posterior, counted, findings, known))
    if sum(each.share for each in thin) < _MOST_OF_THE_ANSWER:
        thin = []
    rows = max(int(counts.sum()) for counts in network.counts.values())
    relevant = {variable: state for variable, state in findings.items() if variable in bearing}
    same = len(relevant) == len(findings)
    chance = math.exp(posterior.log_evidence if same else inference.log_evidence(relevant))
    return Support(rows, rows * chance, tuple(sorted(thin, key=lambda t: (t.rows, -t.share))))


def _thin(
    network: Network,
    inference: Inference,
    posterior: Posterior,
    variables: list[int],
    findings: Findings,
    known: Findings,
) -> Iterator[ThinProbability]:
    for variable in variables:
        family, counts = network.parents[variable], network.counts[variable]
        # A finding rests on the rows that have it; any other variable on all with its parents.
        if variable in known:
            family += (variable,)
        else:
            counts = counts.sum(axis=-1)
        counts = np.asarray(counts[tuple(known.get(member, slice(None)) for member in family)])
        if counts.min() >= FEW_ROWS:
            continue
        hidden = [member for member in family if member not in known]
        if len(hidden) > 1:
            shares = inference.joint(hidden, findings)
        else:
            shares = posterior.marginals[hidden[0]] if hidden else np.ones(())
        shares = shares * (counts < FEW_ROWS)
        if shares.sum() > _TRIFLE:
            cell = np.unravel_index(shares.argmax(), shares.shape)
            states = {**known, **dict(zip(hidden, map(int, cell), strict=True))}
            spelt = network.spell({member: states[member] for member in family})
            name = network.names[variable]
            yield ThinProbability(name, spelt, int(counts[cell]), float(shares.sum()))
