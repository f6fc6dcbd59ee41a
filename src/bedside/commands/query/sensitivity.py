"""How far a probability or a utility must move before the advice changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise

import numpy as np

from bedside import progress
from bedside.arrays import Floats
from bedside.commands.query.planning import Plan
from bedside.networks.decisions import Diagram
from bedside.unrecorded import Unrecorded

MOST_UTILITIES = 500
_MOST_VARIABLES, _MOST_STATES = 3, 8
_PROBABILITIES = np.linspace(0, 1, 101)
# Shares of the utilities' whole range, by which each is moved.
_MOVES = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1])

Test = tuple[int, float]
"""A variable that could be seen first, and its cost."""


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    best: str


@dataclass(frozen=True)
class Thresholds:
    """The probability of a state, given the findings, is moved from 0 to 1. The other states keep
    their proportions, and all else keeps its probability given the state."""

    variable: str
    state: str
    probability: float
    bands: tuple[Band, ...]
    bands_with_test: tuple[Band, ...]
    """With the choice of a test, if one has a cost."""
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
    """The first decision's actions, and perhaps a test before it."""

    def __init__(self, diagram: Diagram, test: Test | None) -> None:
        network = diagram.network
        self.diagram, self.names = diagram, list(network.states[diagram.open[0]])
        self.tested = None if test is None else (diagram.seeing(test[0]), test[1])
        if test:
            self.names.append(test_name(network.names[test[0]]))

    def worth(
        self, values: Sequence[Floats] | None = None, weights: Floats | None = None
    ) -> Floats:
        expected = self.diagram.solve(values, weights)[0].expected
        if self.tested is None:
            return expected
        diagram, cost = self.tested
        return np.append(expected, diagram.solve(values, weights)[0].maximum - cost)

    def leader(self, worth: Floats) -> int:
        return int((worth >= worth.max() - self.diagram.tolerance).argmax())

    def crossing(
        self, worth: Callable[[float], Floats], inside: float, outside: float
    ) -> tuple[float, float]:
        """The last point with the leader of `inside`, and the first without it."""
        leader, width = self.leader(worth(inside)), abs(outside - inside)
        while abs(outside - inside) > 1e-9 * width:
            middle = (inside + outside) / 2
            if self.leader(worth(middle)) == leader:
                inside = middle
            else:
                outside = middle
        return inside, outside


def test_name(variable: str) -> str:
    return f"test {variable} first"


def thresholds(plan: Plan, target: int | None, test: Test | None) -> tuple[Thresholds, ...]:
    """The states with the worst outlook come first: they are the diseases."""
    network, found = plan.network, []
    for variable in _deciding_variables(plan, target):
        diagram = plan.diagram.varying(variable)
        now = diagram.joint([variable], [])
        possible = [s for s in np.argsort(-now)[:_MOST_STATES].tolist() if now[s] > 1e-200]
        if len(possible) < 2:
            continue
        plain, tested = _Options(diagram, None), _Options(diagram, test)
        possible.sort(key=lambda state: _worth_at(plain, now, state, 1).max())
        for state in possible[:1] if len(possible) == 2 else possible:
            bands, curves = _bands(plain, now, state)
            with_test, curves = _bands(tested, now, state) if test else ((), curves)
            names = network.names[variable], network.states[variable][state]
            found.append(Thresholds(*names, float(now[state]), bands, with_test, curves))
    return tuple(sorted(found, key=lambda its: len(its.bands + its.bands_with_test[1:]) == 1))


def _deciding_variables(plan: Plan, target: int | None) -> list[int]:
    """The target, or else what is hidden, bears on the outcomes and would be worth most to know."""
    diagram, network = plan.diagram, plan.diagram.network
    if target is not None and target not in plan.downstream:
        return [target]
    families = [utility.parents for utility in network.utilities]
    families += [network.parents[v] for v in plan.downstream if v not in network.decisions]
    hidden = {v for its in families for v in its} - plan.downstream - set(diagram.findings)
    ranked = sorted(sorted(hidden), key=lambda v: -diagram.seeing(v).solve()[0].maximum)
    return ranked[:_MOST_VARIABLES]


def _worth_at(options: _Options, now: Floats, state: int, probability: float) -> Floats:
    weights = np.full(len(now), (1 - probability) / np.delete(now, state).sum())
    weights[state] = probability / now[state]
    return options.worth(weights=weights)


def _bands(
    options: _Options, now: Floats, state: int
) -> tuple[tuple[Band, ...], dict[str, Floats]]:
    worth = partial(_worth_at, options, now, state)
    curves = np.array([worth(probability) for probability in _PROBABILITIES])
    # The patient's own probability is a point too, so that no narrow band around it is missed.
    leaders = dict(zip(_PROBABILITIES.tolist(), map(options.leader, curves), strict=True))
    leaders[float(now[state])] = options.leader(worth(now[state]))
    bands, low, leader = [], 0.0, leaders[0.0]
    for inside, end in pairwise(sorted(leaders)):
        while leader != leaders[end]:
            _, inside = options.crossing(worth, inside, end)
            bands.append(Band(low, round(inside, 10), options.names[leader]))
            low, leader = bands[-1].high, options.leader(worth(inside))
    bands.append(Band(low, 1.0, options.names[leader]))
    wide = tuple(band for band in bands if band.high - band.low > 1e-9)
    return wide, dict(zip(options.names, curves.T, strict=True))


def switches(plan: Plan, test: Test | None) -> tuple[Switch, ...] | None:
    """Each utility is moved alone, up and down, by as much as the range of them all."""
    diagram, network = plan.diagram, plan.diagram.network
    cells = list(islice(_cells(diagram), MOST_UTILITIES + 1))
    if len(cells) > MOST_UTILITIES:
        return None
    options, found = _Options(diagram, test), []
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
                    _, move = options.crossing(moved, inside, outside)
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
