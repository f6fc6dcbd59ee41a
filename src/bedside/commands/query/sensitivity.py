"""How far a probability or a utility must move before the advice changes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise

import numpy as np

from bedside import progress
from bedside.arrays import Floats
from bedside.commands.query.planning import QueryPlan
from bedside.networks.decisions import Diagram
from bedside.unrecorded import Unrecorded

MOST_UTILITIES = 500
_MOST_VARIABLES, _MOST_STATES = 3, 8
_PROBABILITIES = np.linspace(0, 1, 101)
# Shares of the utilities' whole range, by which each is moved.
_MOVES = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1])
_PRESENT = ("yes", "true", "present", "positive")

Test = tuple[int, float]
"""A variable that could be seen first, and its cost."""


@dataclass(frozen=True)
class DecisionBand:
    low: float
    high: float
    best: str
    then: dict[str, str]
    """The later decisions that have one best action throughout, whatever is found."""


@dataclass(frozen=True)
class Thresholds:
    """The probability of a state, given the findings, is moved from 0 to 1. The other states keep
    their proportions, and all else keeps its probability given the state."""

    variable: str
    state: str
    probability: float
    bands: tuple[DecisionBand, ...]
    bands_with_test: tuple[DecisionBand, ...]
    """With the choice of a test, if any has a cost."""
    curves: Unrecorded[dict[str, Floats]] = field(compare=False)
    """The expected utility of each choice, at even steps."""


@dataclass(frozen=True)
class Switch:
    utility: str
    when: dict[str, str]
    value: float
    changes_at: float
    then: str


class _Options:
    """The first decision's actions, and the tests that could come before it."""

    def __init__(self, diagram: Diagram, tests: Sequence[Test]) -> None:
        network = diagram.network
        self.diagram, self.actions = diagram, network.states[diagram.open[0]]
        self.tests = [(diagram.seeing(variable), cost) for variable, cost in tests]
        self.names = [*self.actions, *(test_name(network.names[v]) for v, _ in tests)]

    def worth(
        self, values: Sequence[Floats] | None = None, weights: Floats | None = None
    ) -> Floats:
        tested = [its.solve(values, weights)[0].maximum - cost for its, cost in self.tests]
        return np.append(self.diagram.solve(values, weights)[0].expected, tested)

    def leader(self, worth: Floats) -> int:
        return int((worth >= worth.max() - self.diagram.tolerance).argmax())

    def later(self, weights: Floats) -> set[tuple[str, str]]:
        """The later decisions whose best action is the same in every situation, and no tie."""
        network, policies = self.diagram.network, self.diagram.solve(None, weights)
        found: set[tuple[str, str]] = set()
        for policy in policies[1:]:
            met = self.diagram.joint(policy.reads, policies) > 0
            matters = np.ptp(policy.utilities[met], axis=-1).max() > self.diagram.tolerance
            if matters and len(actions := np.unique(policy.best[met])) == 1:
                found |= network.spell({policy.decision: int(actions[0])}).items()
        return found

    def crossing(
        self, worth: Callable[[float], Floats], inside: float, outside: float, scale: float
    ) -> float:
        """The first point without the leader of `inside`. The worths are piecewise linear, so
        where two straight lines meet is tried before halving."""
        near, far = worth(inside), worth(outside)
        leader, step = self.leader(near), math.copysign(2e-11 * scale, outside - inside)
        while abs(outside - inside) > 3 * abs(step):
            rival = self.leader(far)
            ahead, behind = near[leader] - near[rival], far[rival] - far[leader]
            meeting = inside + (outside - inside) * (ahead / (ahead + behind or math.inf))
            for point in (meeting - step, meeting + step, (inside + outside) / 2):
                if min(inside, outside) < point < max(inside, outside):
                    if self.leader(here := worth(point)) == leader:
                        inside, near = point, here
                    else:
                        outside, far = point, here
        return float(outside)


def test_name(variable: str) -> str:
    return f"test {variable} first"


def thresholds(
    plan: QueryPlan, target: int | None, tests: Sequence[Test]
) -> tuple[Thresholds, ...]:
    """The states with the worst outlook come first: they are the diseases."""
    network, found = plan.network, []
    for variable in _deciding_variables(plan, target):
        diagram = plan.diagram.varying(variable)
        now = diagram.joint([variable], [])
        possible = [s for s in np.argsort(-now)[:_MOST_STATES].tolist() if now[s] > 1e-200]
        if len(possible) < 2:
            continue
        plain, tested = _Options(diagram, ()), _Options(diagram, tests)
        possible.sort(key=lambda state: _worth_at(plain, now, state, 1).max())
        possible.sort(key=lambda state: network.states[variable][state].lower() not in _PRESENT)
        for state in possible[:1] if len(possible) == 2 else possible:
            bands, curves = _bands(plain, now, state)
            with_test, curves = _bands(tested, now, state) if tests else ((), curves)
            names = network.names[variable], network.states[variable][state]
            found.append(Thresholds(*names, float(now[state]), bands, with_test, curves))
    return tuple(sorted(found, key=lambda its: len(its.bands + its.bands_with_test[1:]) == 1))


def _deciding_variables(plan: QueryPlan, target: int | None) -> list[int]:
    """The target, or else what is hidden, bears on the outcomes and would be worth most to know."""
    diagram, network = plan.diagram, plan.diagram.network
    if target is not None and target not in plan.downstream:
        return [target]
    families = [utility.parents for utility in network.utilities]
    families += [network.parents[v] for v in plan.downstream if v not in network.decisions]
    hidden = {v for its in families for v in its} - plan.downstream - set(diagram.findings)
    ranked = sorted(sorted(hidden), key=lambda v: -diagram.seeing(v).solve()[0].maximum)
    return ranked[:_MOST_VARIABLES]


def _weights(now: Floats, state: int, probability: float) -> Floats:
    weights = np.full(len(now), (1 - probability) / np.delete(now, state).sum())
    weights[state] = probability / now[state]
    return weights


def _worth_at(options: _Options, now: Floats, state: int, probability: float) -> Floats:
    return options.worth(weights=_weights(now, state, probability))


def _bands(
    options: _Options, now: Floats, state: int
) -> tuple[tuple[DecisionBand, ...], dict[str, Floats]]:
    worth = partial(_worth_at, options, now, state)
    curves = np.array([worth(probability) for probability in _PROBABILITIES])
    # The patient's own probability is a point too, so that no narrow band around it is missed.
    leaders = dict(zip(_PROBABILITIES.tolist(), map(options.leader, curves), strict=True))
    leaders[float(now[state])] = options.leader(worth(now[state]))
    starts = [(0.0, leaders[0.0])]
    for inside, end in pairwise(sorted(leaders)):
        while starts[-1][1] != leaders[end]:
            inside = options.crossing(worth, inside, end, 1)
            starts.append((round(inside, 9), options.leader(worth(inside))))
    bands = []
    for (low, leader), (high, _) in pairwise([*starts, (1.0, 0)]):
        if high > low:
            ends = (_weights(now, state, low + share * (high - low)) for share in (1e-4, 1 - 1e-4))
            then = set.intersection(*map(options.later, ends))
            acted = leader < len(options.actions)
            bands.append(
                DecisionBand(low, high, options.names[leader], dict(sorted(then)) if acted else {})
            )
    return tuple(bands), dict(zip(options.names, curves.T, strict=True))


def switches(plan: QueryPlan, tests: Sequence[Test]) -> tuple[Switch, ...] | None:
    """Each utility is moved alone, up and down, by as much as the range of them all."""
    diagram, network = plan.diagram, plan.diagram.network
    cells = list(islice(_cells(diagram), MOST_UTILITIES + 1))
    if len(cells) > MOST_UTILITIES:
        return None
    options, found = _Options(diagram, tests), []
    leader = options.leader(options.worth())
    span = sum(float(np.ptp(utility.values)) for utility in network.utilities)

    def worth(number: int, at: tuple[int, ...], move: float) -> Floats:
        values = [utility.values.copy() for utility in network.utilities]
        values[number][at] += move
        return options.worth(values)

    for number, at in progress.steps(cells, "Moving utilities", len(cells)):
        utility, moved = network.utilities[number], partial(worth, number, at)
        for moves in (-span * _MOVES, span * _MOVES):
            for inside, outside in pairwise(moves.tolist()):
                if options.leader(moved(outside)) != leader:
                    move = options.crossing(moved, inside, outside, span)
                    when = network.spell(dict(zip(utility.parents, at, strict=True)))
                    value = float(utility.values[at])
                    then = options.names[options.leader(moved(move))]
                    found.append(Switch(utility.name, when, value, value + move, then))
                    break
    return tuple(sorted(found, key=lambda switch: abs(switch.changes_at - switch.value)))


def _cells(diagram: Diagram) -> Iterator[tuple[int, tuple[int, ...]]]:
    for number, utility in enumerate(diagram.network.utilities):
        for at in np.ndindex(utility.values.shape):
            states = zip(utility.parents, at, strict=True)
            if all(diagram.findings.get(parent, state) == state for parent, state in states):
                yield number, at
