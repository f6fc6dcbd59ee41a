"""Which finding mattered, and which test to do next."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bedside import progress
from bedside.networks.model import Findings
from bedside.networks.posterior import Inference
from bedside.networks.reasoning import information

# Rounding error must not decide a ranking, nor make a useless test look slightly useful.
_DIGITS = 12


@dataclass(frozen=True)
class Influence:
    variable: str
    state: str
    shift: float
    """The total variation between the target's posteriors with and without this finding."""
    without: float
    """The probability of the leading diagnosis given all the other findings."""
    alone: float
    """The same, given this finding only."""


@dataclass(frozen=True)
class PossibleResult:
    state: str
    probability: float
    leading: str
    leading_probability: float


@dataclass(frozen=True)
class ThenBest:
    state: str
    probability: float
    best: str


@dataclass(frozen=True)
class NextTest:
    variable: str
    information: float | None
    """Expected, about the target, in bits. A decision needs no target."""
    cost: float | None
    information_per_cost: float | None
    chance_of_change: float | None
    """The probability that another diagnosis leads after the test."""
    results: tuple[PossibleResult, ...]
    value: float | None = None
    """What it adds to the expected utility, if it is seen before the first decision."""
    net_value: float | None = None
    """That, less its cost."""
    then: tuple[ThenBest, ...] = ()
    """The best action after each result, where nothing else is needed to tell."""


def influences(inference: Inference, target: int, findings: Findings) -> tuple[Influence, ...]:
    network = inference.network
    posterior = inference.posterior(findings).marginals[target]
    leading = int(posterior.argmax())
    found = []
    for variable, state in progress.steps(findings.items(), "Weighing findings", len(findings)):
        rest = {other: its for other, its in findings.items() if other != variable}
        without = inference.posterior(rest).marginals[target]
        alone = inference.posterior({variable: state}).marginals[target]
        found.append(
            Influence(
                network.names[variable],
                network.states[variable][state],
                round(float(np.abs(posterior - without).sum() / 2), _DIGITS),
                float(without[leading]),
                float(alone[leading]),
            )
        )
    return tuple(sorted(found, key=lambda item: (-item.shift, -item.alone)))


def next_tests(
    inference: Inference, target: int, findings: Findings, costs: Mapping[int, float | None]
) -> tuple[NextTest, ...]:
    """Rank the unobserved variables among the keys of `costs`, looking one test ahead."""
    network = inference.network
    pairs = inference.pairs(target, findings)
    now = int(pairs[target].sum(axis=1).argmax())
    tests = []
    for variable, cost in costs.items():
        if variable in findings:
            continue
        pair = pairs[variable]
        bits = round(information(pair), _DIGITS)
        chances, best = pair.sum(axis=0), pair.argmax(axis=0)
        results = tuple(
            PossibleResult(
                network.states[variable][state],
                float(chances[state]),
                network.states[target][best[state]],
                float(pair[best[state], state] / chances[state]),
            )
            for state in np.flatnonzero(chances)
        )
        changed = float(chances[pair.max(axis=0) > pair[now] * (1 + 10.0**-_DIGITS)].sum())
        per_cost = bits / cost if cost else None
        tests.append(NextTest(network.names[variable], bits, cost, per_cost, changed, results))
    return tuple(sorted(tests, key=lambda test: -(test.information or 0) / (test.cost or 1)))
