"""Inference after any interventions, kept honest about arcs whose direction is arbitrary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError, in_words, listing
from bedside.networks import reasoning
from bedside.networks.beliefs import BeliefPropagation
from bedside.networks.junction import JunctionTree
from bedside.networks.model import Findings, Network, Utility
from bedside.networks.noisy import NoisyMax
from bedside.networks.posterior import Inference, Posterior
from bedside.networks.sampling import LikelihoodWeighting
from bedside.networks.support import Support, support

MOST_REDIRECTIONS = 200
FEW_EFFECTIVE_SAMPLES = 200
UNSETTLED = 1e-3
_SAME = 1e-9


@dataclass(frozen=True)
class Effort:
    max_memory: float
    samples: int
    seed: int
    method: str = "auto"
    collapsed: bool = False
    """Whether likelihood weighting was tried, and nearly all the weight fell on a few samples."""

    def inference(self, tree: JunctionTree) -> Inference:
        if self.method in ("auto", "junction-tree") and tree.megabytes <= self.max_memory:
            return tree
        if self.method == "junction-tree":
            raise InputError(
                f"--inference junction-tree would need {memory(tree.megabytes)}, over the "
                f"--max-memory of {self.max_memory:,g} MB. Raise that, or leave out --inference."
            )
        noisy = any(isinstance(its, NoisyMax) and its.causes for its in tree.network.tables)
        wide = noisy and tree.megabytes == math.inf
        if self.method == "belief-propagation" or (
            self.method == "auto" and (wide or self.collapsed)
        ):
            return BeliefPropagation(tree.network)
        return LikelihoodWeighting(tree.network, self.samples, self.seed)

    def after_trying(self, inference: Inference, findings: Findings) -> "Effort":
        """Sampling measured better than belief propagation, except where it collapses."""
        if self.method != "auto" or not findings or not isinstance(inference, LikelihoodWeighting):
            return self
        effective = inference.posterior(findings).effective_samples
        if effective is None or effective >= min(FEW_EFFECTIVE_SAMPLES, self.samples / 500):
            return self
        swing = BeliefPropagation(inference.network).posterior(findings).swing
        return replace(self, collapsed=swing is not None and swing < UNSETTLED)


def memory(megabytes: float) -> str:
    return f"{megabytes:,.3g} MB" if megabytes < math.inf else "more memory than any machine has"


@dataclass(frozen=True)
class Answer:
    posterior: Posterior
    undecided: frozenset[int] = frozenset()
    """The variables whose posterior depends on an arbitrary direction."""
    evidence_decided: bool = True


class Answerer:
    def __init__(self, tree: JunctionTree, actions: Findings, effort: Effort) -> None:
        self.network, self.actions = tree.network, actions
        self._tree, self._effort = tree, effort
        self.untouched = effort.inference(tree)
        acted_on = JunctionTree(self.network.intervened(actions)) if actions else tree
        self.megabytes = acted_on.megabytes
        self.inference = effort.inference(acted_on)
        self._doubts = sorted(arc for arc in self.network.arbitrary if set(arc) & set(actions))
        self.rivals: list[Inference] = [
            effort.inference(JunctionTree(other.intervened(actions)))
            for other in self._redirections(tree)
        ]

    def setting(self, change: Findings) -> "Answerer":
        return Answerer(self._tree, {**self.actions, **change}, self._effort)

    def support(
        self,
        posterior: Posterior,
        findings: Findings,
        wanted: Sequence[int],
        utilities: Sequence[Utility] = (),
    ) -> Support | None:
        fixed = {*findings, *self.actions}
        valued = [each for its in utilities for each in its.parents if each not in fixed]
        return support(
            self.network, self.inference, posterior, [*wanted, *valued], findings, self.actions
        )

    def _redirections(self, tree: JunctionTree) -> list[Network]:
        if not self._doubts:
            return []
        reversible = reasoning.pattern_of(self.network).open
        if self.untouched is tree and all(b in reversible[a] for a, b in self._doubts):
            others = list(islice(reasoning.redirections(tree, self.actions), MOST_REDIRECTIONS + 1))
            if len(others) <= MOST_REDIRECTIONS:
                return others
        raise self.refusal("the answer may depend")

    def answer(self, findings: Findings, wanted: Sequence[int]) -> Answer:
        """Refuses if the posterior of a `wanted` variable depends on an arbitrary direction."""
        posterior = self.inference.posterior(findings)
        if not self.rivals or not posterior.possible:
            return Answer(posterior)
        others = [rival.posterior(findings) for rival in self.rivals]
        stacks = [
            np.array([its.marginals[variable] for its in (posterior, *others)])
            for variable in range(len(self.network))
        ]
        undecided = frozenset(v for v, stack in enumerate(stacks) if np.ptp(stack, 0).max() > _SAME)
        for variable in undecided.intersection(wanted):
            state = int(np.ptp(stacks[variable], 0).argmax())
            shares = stacks[variable][:, state]
            raise self.refusal(
                f"the probability of {self.quote({variable: state})} could be anything from "
                f"{shares.min():.2%} to {shares.max():.2%}, as it depends"
            )
        same = all(abs(other.log_evidence - posterior.log_evidence) < _SAME for other in others)
        return Answer(posterior, undecided, same)

    def joint(self, variables: Sequence[int], findings: Findings) -> Floats:
        table = self.inference.joint(variables, findings)
        if any(abs(r.joint(variables, findings) - table).max() > _SAME for r in self.rivals):
            raise self.refusal("the joint posterior depends")
        return table

    def refusal(self, start: str) -> InputError:
        names = self.network.names
        arcs = listing(f"{names[parent]} - {names[child]}" for parent, child in self._doubts)
        return InputError(
            f"--do: {start} on the direction of {arcs}, which the data left open. Settle it with "
            "--require or --tier in `discover`, or ask about one variable with --target."
        )

    def clash(self, findings: Findings) -> str:
        """Why these findings have probability 0, as a sentence."""
        if isinstance(self.inference, LikelihoodWeighting):
            return (
                "No sample agreed with the findings: they are impossible, or too rare to sample. "
                "Check them, raise --samples or --max-memory, or try "
                "--inference belief-propagation."
            )
        clashing = reasoning.clashing(self.inference, findings)
        after = ""
        if self.actions and self.untouched.log_evidence(clashing) > -math.inf:
            after = f" after setting {self.quote(self.actions)}"
        verb = "is impossible" if len(clashing) == 1 else "cannot occur together"
        return f"In this network, {self.quote(clashing)} {verb}{after}."

    def quote(self, findings: Findings) -> str:
        return in_words(f"{name}={state}" for name, state in self.network.spell(findings).items())
