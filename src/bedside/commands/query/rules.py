"""A policy as a table of situations, and as a few rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.commands.query.planning import QueryPlan

MOST_SITUATIONS = 10_000
_MOST_SIMPLIFIED = 500


@dataclass(frozen=True)
class DecisionSituation:
    decision: str
    known: dict[str, str]
    probability: float
    """If the earlier decisions are made at their best."""
    best: tuple[str, ...]
    lead: float
    """Of the best action over the next, in expected utility."""


@dataclass(frozen=True)
class Rule:
    """The first rule that fits is followed. The last has no condition."""

    when: dict[str, tuple[str, ...]]
    action: str
    probability: float


def situations_of(plan: QueryPlan, step: int) -> list[DecisionSituation]:
    """Those that can arise, or the likeliest of them."""
    policy, network = plan.policies[step], plan.network
    chances = plan.diagram.joint(policy.reads, plan.policies).ravel()
    likeliest = np.argsort(-chances, kind="stable")[:MOST_SITUATIONS]
    actions, found = network.states[policy.decision], []
    for cell in np.sort(likeliest[chances[likeliest] > 0]):
        at = tuple(map(int, np.unravel_index(cell, policy.chances.shape)))
        behind = policy.utilities[at].max() - policy.utilities[at]
        behind[behind <= plan.diagram.tolerance] = 0
        found.append(
            DecisionSituation(
                network.names[policy.decision],
                network.spell(dict(zip(policy.reads, at, strict=True))),
                float(chances[cell]),
                tuple(actions[action] for action in np.flatnonzero(behind == 0)),
                float(np.sort(behind)[:2].max()),
            )
        )
    return found


def rules_of(situations: Sequence[DecisionSituation]) -> tuple[Rule, ...]:
    """The rarer actions get rules, each as wide as it can be, and the commonest is the rest."""
    if len(situations) > _MOST_SIMPLIFIED:
        return ()
    shares: dict[str, float] = {}
    for situation in situations:
        shares[situation.best[0]] = shares.get(situation.best[0], 0) + situation.probability
    usual = max(shares, key=shares.__getitem__)
    left, rules = list(situations), []
    for seed in sorted(situations, key=lambda its: (its.best[0], -its.probability)):
        if seed.best[0] != usual and seed in left:
            when = _widened(seed, left)
            fitting = [its for its in left if _fits(its, when)]
            rules.append(Rule(when, seed.best[0], sum(its.probability for its in fitting)))
            left = [its for its in left if not _fits(its, when)]
    return (*rules, Rule({}, usual, sum(its.probability for its in left)))


def _fits(situation: DecisionSituation, when: dict[str, tuple[str, ...]]) -> bool:
    return all(situation.known[name] in states for name, states in when.items())


def _widened(
    seed: DecisionSituation, situations: Sequence[DecisionSituation]
) -> dict[str, tuple[str, ...]]:
    rivals = [its for its in situations if its.best[0] != seed.best[0]]
    when: dict[str, tuple[str, ...]] = {name: (state,) for name, state in seed.known.items()}
    for name in seed.known:
        rest = {other: states for other, states in when.items() if other != name}
        if not any(_fits(its, rest) for its in rivals):
            when = rest
    for name in when:
        rest = {other: states for other, states in when.items() if other != name}
        barred = {its.known[name] for its in rivals if _fits(its, rest)}
        met = dict.fromkeys(its.known[name] for its in situations if _fits(its, rest))
        when[name] = tuple(state for state in met if state not in barred)
    return when
