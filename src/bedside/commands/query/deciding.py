"""The best action, the policy behind it, and what a test is worth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside import progress
from bedside.arrays import Floats
from bedside.commands.query import sensitivity
from bedside.commands.query.advice import NextTest, ThenBest
from bedside.commands.query.planning import QueryPlan
from bedside.commands.query.rules import DecisionSituation, Rule, rules_of, situations_of
from bedside.networks.decisions import Diagram, Policy
from bedside.unrecorded import Unrecorded

MOST_VALUED = 300
_MOST_RIVALS = 5


@dataclass(frozen=True)
class Choice:
    """The first decision that is still open."""

    name: str
    equally_good: tuple[str, ...]
    """The best action, and any that tie with it."""
    waits_for: tuple[str, ...]
    """What is known by then and can change the best action, but was not given."""
    parts: dict[str, dict[str, float]]
    """For each action, the expectation of each of the utilities that are added."""
    test_first: str | None
    """The test that is worth most above its cost, if any is."""
    policy: dict[str, tuple[Rule, ...]]
    """For this decision and the later ones; no rules if there would be too many."""
    thresholds: tuple[sensitivity.Thresholds, ...]
    switches: tuple[sensitivity.Switch, ...] | None
    """The nearest first. None if they were not sought."""
    situations: Unrecorded[tuple[DecisionSituation, ...]]


def expected_utilities(plan: QueryPlan) -> dict[str, float]:
    """Of each action of the first open decision, with later decisions made at their best."""
    first = plan.policies[0]
    actions = plan.network.states[first.decision]
    return dict(zip(actions, first.expected.tolist(), strict=True))


def best_actions(plan: QueryPlan) -> tuple[str, ...]:
    expected = expected_utilities(plan)
    least = max(expected.values()) - plan.diagram.tolerance
    return tuple(action for action, value in expected.items() if value >= least)


def waits_for(plan: QueryPlan) -> tuple[str, ...]:
    first = plan.policies[0]
    matters = first.maximum > first.expected.max() + plan.diagram.tolerance
    return tuple(plan.network.names[variable] for variable in first.reads if matters)


def maximum(plan: QueryPlan) -> float:
    if plan.policies:
        return plan.policies[0].maximum
    return float(sum((chances * values).sum() for chances, values in _outcomes(plan.diagram)))


def _outcomes(diagram: Diagram) -> Iterator[tuple[Floats, Floats]]:
    for utility in diagram.network.utilities:
        at = tuple(diagram.findings.get(parent, slice(None)) for parent in utility.parents)
        hidden = [parent for parent in utility.parents if parent not in diagram.findings]
        yield diagram.joint(hidden, []), utility.values[at]


def valued_tests(
    plan: QueryPlan, costs: Mapping[int, float | None], informative: Sequence[NextTest] = ()
) -> tuple[NextTest, ...]:
    """What the best expected utility would gain if each were seen before the first decision.

    What that decision knows anyway, or can change, is no test."""
    diagram, names = plan.diagram, plan.network.names
    barred = {*plan.downstream, *diagram.known[diagram.open[0]], *diagram.findings}
    known = {test.variable: test for test in informative}
    tests = []
    candidates = [variable for variable in costs if variable not in barred]
    for variable in progress.steps(candidates, "Valuing tests", len(candidates)):
        first = diagram.seeing(variable).solve()[0]
        gain = first.maximum - plan.policies[0].maximum
        value, cost = gain if gain > diagram.tolerance else 0.0, costs[variable]
        test = known.get(names[variable], NextTest(names[variable], None, cost, None, None, ()))
        net = None if cost is None else value - cost
        tests.append(replace(test, value=value, net_value=net, then=_then(plan, first, variable)))
    return tuple(sorted(tests, key=_rank))


def _rank(test: NextTest) -> tuple[bool, float]:
    """A cheap test that changes nothing comes after a dear one that would."""
    return not test.value, (test.cost or 0) - (test.value or 0)


def _then(plan: QueryPlan, policy: Policy, variable: int) -> tuple[ThenBest, ...]:
    if policy.reads != (variable,):
        return ()
    states, actions = plan.network.states[variable], plan.network.states[policy.decision]
    return tuple(
        ThenBest(states[state], float(policy.chances[state]), actions[policy.best[state]])
        for state in np.flatnonzero(policy.chances)
    )


def worth_its_cost(tests: Sequence[NextTest]) -> str | None:
    return tests[0].variable if tests and (tests[0].net_value or 0) > 0 else None


def choice(plan: QueryPlan, tests: Sequence[NextTest], target: int | None) -> Choice:
    network, first = plan.diagram.network, plan.policies[0]
    parts = {network.utilities[n].name: first.average(its) for n, its in first.parts.items()}
    situations = [situations_of(plan, step) for step in range(len(plan.policies))]
    best, waiting = best_actions(plan), waits_for(plan)
    priced = [test for test in tests if test.cost is not None and test.then and not first.reads]
    # The best for this patient, and then those that would help at other probabilities.
    priced[1:] = sorted(priced[1:], key=lambda its: (not its.value, -(its.information or 0)))
    rivals = [(network.numbers[its.variable], its.cost or 0) for its in priced[:_MOST_RIVALS]]
    return Choice(
        network.names[first.decision],
        best,
        waiting,
        {
            action: {name: float(values[number]) for name, values in parts.items()}
            for number, action in enumerate(network.states[first.decision])
        },
        worth_its_cost(tests),
        {
            network.names[policy.decision]: rules_of(its)
            for policy, its in zip(plan.policies, situations, strict=True)
        },
        () if waiting else sensitivity.thresholds(plan, target, rivals),
        None if waiting else sensitivity.switches(plan, rivals),
        tuple(situation for its in situations for situation in its),
    )
